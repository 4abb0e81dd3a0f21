#include "core/error.h"
#include "kernels/cpu/stains.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr cpu::Vector3 kHematoxylin{0.650, 0.704, 0.286};
constexpr cpu::Vector3 kEosin{0.072, 0.990, 0.105};
constexpr cpu::Vector3 kDab{0.268, 0.570, 0.776};

// The bins for entropy are 1/64 wide, from a density of -1 to one of 3.
constexpr Encoding kDensity{.meaning = Meaning::kDensity,
                            .step = 1.0 / cpu::kDensitySteps,
                            .zero = cpu::kDensityZero,
                            .bins = {.first = cpu::kDensityZero - cpu::kDensitySteps, .shift = 4}};

std::vector<cpu::Vector3> Stains(const Arguments& args) {
  if (args.Is("stains", "he")) return {kHematoxylin, kEosin};
  if (args.Is("stains", "hdab")) return {kHematoxylin, kDab};
  const std::vector<double>& numbers = args.Numbers("stains");
  if (numbers.size() != 6 && numbers.size() != 9) {
    throw UsageError(
        "stains needs two or three vectors of three numbers, such as [[0.65, 0.70, 0.29], [0.07, 0.99, 0.11]]");
  }
  std::vector<cpu::Vector3> stains;
  for (size_t i = 0; i < numbers.size(); i += 3) stains.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
  return stains;
}

int StainIndex(const Arguments& args) {
  if (args.IsNumber("stain")) return args.Whole("stain") - 1;
  if (args.Is("stain", "eosin") && args.Is("stains", "hdab")) throw UsageError("hdab has no eosin; use stains: he");
  if (args.Is("stain", "dab") && args.Is("stains", "he")) throw UsageError("he has no DAB; use stains: hdab");
  if (args.Is("stain", "hematoxylin")) return 0;
  return args.Is("stain", "residual") ? 2 : 1;
}

cpu::Vector3 Weights(const Arguments& args) {
  const auto weights = cpu::UnmixingWeights(Stains(args), StainIndex(args));
  if (!weights) throw UsageError("the stain vectors are zero or too much alike to be told apart");
  return *weights;
}

Type CheckedDensity(const Signature& step) {
  Weights(step.args);
  return {Kind::kGray16, kDensity};
}

}  // namespace

extern const Operation kColorDeconvolution{
    .name = "color_deconvolution",
    .summary = "The optical density of one stain (Ruifrok and Johnston), in steps of 1/1024",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {Integer("stain", "Which stain, by name or by its place among the vectors")
                       .Between(1, 3)
                       .Or({"hematoxylin", "eosin", "dab", "residual"}),
                   Numbers("stains",
                           "Each stain's red, green and blue density. After two, the third is their cross product")
                       .Between(-1000, 1000)
                       .Or({"he", "hdab"})
                       .Default("he")},
    .output = CheckedDensity,
    .works_under_objects = true,
    .on_cpu = [](const Call& call) -> Value {
      return cpu::StainDensity(call.In<Rgb>(), Weights(call.args), call.under);
    },
    .on_device =
        [](const DeviceCall& call) { return gpu::StainDensity(call.stream, call.Image(), Weights(call.args)); },
};

}  // namespace slidemill
