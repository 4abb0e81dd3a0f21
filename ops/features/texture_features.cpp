#include <cmath>

#include "core/error.h"
#include "kernels/gpu/measures.h"
#include "kernels/gpu/pixels.h"
#include "ops/features/per_object.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

using cpu::Texture;

struct Feature {
  double Texture::*value;
  const char* name;
  const char* definition;
  const char* unit = "";
};

constexpr std::array<Feature, 13> kFeatures{{
    {&Texture::second_moment, "asm",
     "The angular second moment: the sum of p(i, j)^2, where p is the co-occurrence matrix"},
    {&Texture::contrast, "contrast", "The mean of (i - j)^2", "levels squared"},
    {&Texture::correlation, "correlation", "The correlation of i and j; empty if there is one level"},
    {&Texture::variance, "variance", "The variance of i", "levels squared"},
    {&Texture::homogeneity, "homogeneity", "The mean of 1 / (1 + (i - j)^2)"},
    {&Texture::sum_average, "sum_average", "The mean of i + j, with levels counted from 0", "levels"},
    {&Texture::sum_variance, "sum_variance", "The variance of i + j", "levels squared"},
    {&Texture::sum_entropy, "sum_entropy", "The entropy of i + j", "bits"},
    {&Texture::entropy, "entropy", "The entropy of p", "bits"},
    {&Texture::difference_variance, "difference_variance", "The variance of abs(i - j)", "levels squared"},
    {&Texture::difference_entropy, "difference_entropy", "The entropy of abs(i - j)", "bits"},
    {&Texture::information_1, "imc1",
     "-I / the entropy of i, where I is the mutual information of i and j in bits; empty if there is one level"},
    {&Texture::information_2, "imc2", "sqrt(1 - 4^-I)"},
}};

std::vector<Column> TextureColumns(const Signature& step) {
  std::vector<Column> columns;
  for (const Feature& feature : kFeatures) {
    columns.push_back({.name = step.input_names[1] + "_texture_" + feature.name,
                       .definition = feature.definition,
                       .unit = feature.unit});
  }
  return columns;
}

double High(const Signature& step) {
  const Meaning meaning = step.input_types[1].encoding.meaning;
  return step.args.Number("high", meaning == Meaning::kBrightness ? 256 : (meaning == Meaning::kDensity ? 2 : 32));
}

Type CheckedRange(const Signature& step) {
  if (step.args.Number("low") >= High(step)) throw UsageError("low must be below high, which is {}", High(step));
  return {Kind::kFeatures};
}

std::vector<uint8_t> LevelsOf(const Signature& step) {
  const Kind kind = step.input_types[1].kind;
  const Encoding& encoding = step.input_types[1].encoding;
  const double count = step.args.Number("levels");
  const double low = step.args.Number("low");
  const double range = High(step) - low;
  std::vector<uint8_t> levels(kind == Kind::kGray8 ? 256 : 65536);
  for (int stored = 0; stored < std::ssize(levels); ++stored) {
    levels[stored] = static_cast<uint8_t>(std::clamp((encoding.Decode(stored) - low) * count / range, 0.0, count - 1));
  }
  return levels;
}

void Write(const cpu::PairCounts& pairs, double* row) {
  const Texture texture = cpu::TextureOf(pairs);
  for (const Feature& feature : kFeatures) *row++ = texture.*feature.value;
}

Value TextureOnCpu(const Call& call) {
  using Scratch = std::vector<uint8_t>;
  const std::vector<uint8_t> levels = LevelsOf(call);
  const int distance = call.args.Whole("distance");
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    return MeasureEach<Scratch>(call.In<Objects>(), kFeatures.size(),
                                [&](const Object& object, Scratch& scratch, double* row) {
                                  Write(cpu::CountPairs(image, levels, object, distance, scratch), row);
                                });
  });
}

DeviceResult TextureOnDevice(const DeviceCall& call) {
  gpu::Image levels = gpu::NewImage(call.stream, call.Image(1).size);
  gpu::LookUp(call.stream, call.Image(1), LevelsOf(call), levels, 0);
  const std::span<const cpu::PairCounts> pairs =
      gpu::CountPairs(call.stream, call.Table(), levels, call.args.Whole("distance"));
  return FillRows(call.In<Objects>(), kFeatures.size(), [&](size_t i, double* row) { Write(pairs[i], row); });
}

}  // namespace

extern const Operation kTextureFeatures{
    .name = "texture_features",
    .summary =
        "Haralick's 13 features, from one symmetric matrix of the pairs of pixels within each object, in all four "
        "directions. They are empty for an object without a pair",
    .inputs = {{"objects", Kind::kObjects}, {"image", Kind::kGray}},
    .parameters = {Integer("levels",
                           "The range from `low` to `high` is cut into so many, and the outermost are open-ended")
                       .Between(2, cpu::kMostGrayLevels)
                       .Default("32"),
                   Number("low", "In the image's unit").Between(-1e6, 1e6).Default("0"),
                   Number("high", "By default 256 grey levels, a density of 2, or a distance of 32 pixels")
                       .Between(-1e6, 1e6)
                       .Optional(),
                   Integer("distance", "Between the pixels of a pair, in steps across, down or diagonally")
                       .Between(1, 64)
                       .Default("1")},
    .output = CheckedRange,
    .columns = TextureColumns,
    .on_cpu = TextureOnCpu,
    .on_device = TextureOnDevice,
};

}  // namespace slidemill
