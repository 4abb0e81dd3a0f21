#include "kernels/cpu/samples.h"
#include "ops/features/per_object.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

using cpu::Probe;

// Edge magnitudes are about eight times as large as gradients, and so are their bins.
Encoding EncodingOfSamples(Encoding image, Probe probe) {
  if (probe == Probe::kValue) return image;
  return {.step = image.step, .bins = {.shift = image.bins.shift + (probe == Probe::kSobel ? 3 : 0)}};
}

std::vector<Column> StatisticColumns(const Signature& step, Probe probe) {
  std::vector<Column> columns{
      {.name = "mean", .definition = "The mean"},
      {.name = "median", .definition = "The middle value, or the mean of the two in the middle"},
      {.name = "min", .definition = "The lowest value"},
      {.name = "max", .definition = "The highest value"},
      {.name = "std", .definition = "The standard deviation of the population"},
      {.name = "skewness", .definition = "The third standardised moment; empty if all values are equal"},
      {.name = "kurtosis", .definition = "The fourth, less 3; empty if all values are equal"},
      {.name = "entropy", .definition = "In bits, over 256 fixed bins"},
      {.name = "energy", .definition = "The sum of the squared shares of those bins"},
  };
  std::string prefix = step.input_names[1] + "_";
  if (probe == Probe::kGradient) prefix += "gradient_";
  if (probe == Probe::kSobel) {
    prefix += "edge_";
    columns.push_back({.name = "share", .definition = "The share of pixels whose magnitude is above `above`"});
  }
  for (Column& column : columns) column.name.insert(0, prefix);
  return columns;
}

double* WriteStatistics(const cpu::Statistics& stats, const Encoding& encoding, double* row) {
  for (const double level : {stats.mean, stats.median, stats.min, stats.max}) *row++ = encoding.Decode(level);
  *row++ = stats.deviation * encoding.step;
  for (const double plain : {stats.skewness, stats.kurtosis, stats.entropy, stats.energy}) *row++ = plain;
  return row;
}

Value StatisticsOnCpu(const Call& call, Probe probe) {
  using Buffer = std::vector<uint16_t>;
  const auto& objects = call.In<Objects>();
  const Encoding encoding = EncodingOfSamples(call.input_types[1].encoding, probe);
  const auto edge = static_cast<uint16_t>(std::min(encoding.Encode(call.args.Number("above", 0)), 65535.0));
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    const auto measure = [&](const Object& object, Buffer& buffer, double* row) {
      if (&object != &objects.list.back()) {
        for (const Run& run : (&object)[1].runs) Prefetch(image, run.x0, run.y);
      }
      const std::span<uint16_t> samples = cpu::TakeSamples(image, object, probe, buffer);
      row = WriteStatistics(cpu::Summarize(samples, encoding.bins), encoding, row);
      if (probe != Probe::kSobel) return;
      *row = static_cast<double>(std::ranges::count_if(samples, [edge](uint16_t sample) { return sample > edge; })) /
             object.area;
    };
    return MeasureEach<Buffer>(objects, StatisticColumns(call, probe).size(), measure);
  });
}

Operation StatisticsOf(Probe probe, std::string name, std::string summary, std::vector<Parameter> parameters = {}) {
  return {
      .name = std::move(name),
      .summary = std::move(summary),
      .inputs = {{"objects", Kind::kObjects}, {"image", Kind::kGray}},
      .parameters = std::move(parameters),
      .output = Always(Kind::kFeatures),
      .reach = [probe](const Arguments& /*args*/) { return probe == Probe::kValue ? 0 : 1; },
      .columns = [probe](const Signature& step) { return StatisticColumns(step, probe); },
      .on_cpu = [probe](const Call& call) { return StatisticsOnCpu(call, probe); },
  };
}

}  // namespace

extern const Operation kPixelStats =
    StatisticsOf(Probe::kValue, "pixel_stats", "Statistics of an image under each object");

extern const Operation kGradientStats =
    StatisticsOf(Probe::kGradient, "gradient_stats",
                 "Statistics of the gradient's magnitude, by central differences, rounded to the image's step");

extern const Operation kEdgeStats = StatisticsOf(
    Probe::kSobel, "edge_stats", "Statistics of the 3 x 3 Sobel magnitude, rounded to the image's step",
    {Number("above", "A pixel with a larger magnitude, in the image's unit, counts as an edge").Default("100")});

}  // namespace slidemill
