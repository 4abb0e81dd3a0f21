#include "kernels/cpu/samples.h"
#include "kernels/gpu/measures.h"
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
  const char* unit = step.input_types[1].encoding.Unit();
  std::vector<Column> columns{
      {.name = "mean", .definition = "The mean", .unit = unit},
      {.name = "median", .definition = "The middle value, or the mean of the two in the middle", .unit = unit},
      {.name = "min", .definition = "The lowest value", .unit = unit},
      {.name = "max", .definition = "The highest value", .unit = unit},
      {.name = "std", .definition = "The standard deviation of the population", .unit = unit},
      {.name = "skewness", .definition = "The third standardised moment; empty if all values are equal"},
      {.name = "kurtosis", .definition = "The fourth standardised moment, less 3; empty if all values are equal"},
      {.name = "entropy", .definition = "The entropy over 256 fixed bins", .unit = "bits"},
      {.name = "energy", .definition = "The sum of the squared shares of those bins"},
  };
  std::string prefix = step.input_names[1] + "_";
  if (probe == Probe::kGradient) prefix += "gradient_";
  if (probe == Probe::kSobel) {
    prefix += "edge_";
    columns.push_back({.name = "share", .definition = "The share of pixels whose magnitude is above `above`"});
  }
  for (Column& column : columns) {
    column.name.insert(0, prefix);
    column.is_over_glass = probe == Probe::kValue && step.input_types[1].is_over_glass;
  }
  return columns;
}

// How one step samples its image, and writes what it finds.
struct Sampling {
  Sampling(const Signature& step, Probe sampled)
      : probe(sampled),
        encoding(EncodingOfSamples(step.input_types[1].encoding, probe)),
        edge(static_cast<int>(std::min(encoding.Encode(step.args.Number("above", 65535)), 65535.0))) {}

  size_t columns() const { return probe == Probe::kSobel ? 10 : 9; }

  void Write(const cpu::Statistics& stats, double* row) const {
    for (const double level : {stats.mean, stats.median, stats.min, stats.max}) *row++ = encoding.Decode(level);
    *row++ = stats.deviation * encoding.step;
    for (const double plain : {stats.skewness, stats.kurtosis, stats.entropy, stats.energy}) *row++ = plain;
    if (probe == Probe::kSobel) *row = stats.share_above;
  }

  Probe probe;
  Encoding encoding;
  int edge;
};

Value StatisticsOnCpu(const Call& call, const Sampling& sampling) {
  using Samples = std::vector<uint16_t>;
  const auto& objects = call.In<Objects>();
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    return MeasureEach<Samples>(objects, sampling.columns(), [&](const Object& object, Samples& buffer, double* row) {
      if (&object != &objects.list.back()) {
        for (const Run& run : (&object)[1].runs) {
          Prefetch(image, run.x0, run.y);
          Prefetch(image, run.x1, run.y);
        }
      }
      const std::span<uint16_t> samples = cpu::TakeSamples(image, object, sampling.probe, buffer);
      sampling.Write(cpu::Summarize(samples, sampling.encoding.bins, sampling.edge), row);
    });
  });
}

DeviceResult StatisticsOnDevice(const DeviceCall& call, const Sampling& sampling) {
  const std::vector<cpu::Statistics> all = gpu::Summarize(call.stream, call.In<Objects>(), call.Table(), call.Image(1),
                                                          sampling.probe, sampling.encoding.bins, sampling.edge);
  return FillRows(call.In<Objects>(), sampling.columns(), [&](size_t i, double* row) { sampling.Write(all[i], row); });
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
      .speedup = 17,
      .on_cpu =
          [probe](const Call& call) {
            return StatisticsOnCpu(call, {call, probe});
          },
      .on_device =
          [probe](const DeviceCall& call) {
            return StatisticsOnDevice(call, {call, probe});
          },
      .on_joined =
          [probe](const JoinedCall& call, double* row) {
            const Sampling sampling(call.step, probe);
            sampling.Write(cpu::SummarizeCounts(call.samples, sampling.encoding.bins, sampling.edge), row);
          },
      .probe = probe,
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
