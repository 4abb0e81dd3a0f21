#include <numeric>

#include <cmath>
#include "kernels/gpu/measures.h"
#include "ops/features/per_object.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr std::array kBounds{"weak", "moderate", "strong"};

std::vector<Column> ClassColumn(const Signature& step) {
  return {{.name = step.input_names[1] + "_class",
           .definition = "negative, 1+, 2+ or 3+. The first such column is also the object's class in QuPath",
           .classes = {
               {"negative", {40, 110, 230}}, {"1+", {250, 210, 40}}, {"2+", {245, 130, 30}}, {"3+", {200, 20, 30}}}}};
}

Type CheckedFeatures(const Signature& step) {
  if (!std::ranges::is_sorted(kBounds, {}, [&](const char* bound) { return step.args.Number(bound); })) {
    throw UsageError("weak, moderate and strong must rise in that order");
  }
  return {Kind::kFeatures};
}

// `features` holds each object's mean, as stored.
Features Classified(const Call& call, Features features) {
  call.Count(kBounds.size(), 0);
  for (double& cell : features.cells) {
    if (std::isnan(cell)) continue;
    const double mean = call.input_types[1].encoding.Decode(cell);
    const auto grade =
        std::ranges::count_if(kBounds, [&](const char* bound) { return mean >= call.args.Number(bound); });
    call.Count(grade, 1);
    cell = static_cast<double>(grade);
  }
  return features;
}

Value ClassifyOnCpu(const Call& call) {
  using Samples = std::vector<uint16_t>;
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    return Classified(
        call, MeasureEach<Samples>(call.In<Objects>(), 1, [&](const Object& object, Samples& buffer, double* row) {
          const std::span<uint16_t> samples = cpu::TakeSamples(image, object, cpu::Probe::kValue, buffer);
          *row = static_cast<double>(std::accumulate(samples.begin(), samples.end(), int64_t{0})) / object.area;
        }));
  });
}

DeviceResult ClassifyOnDevice(const DeviceCall& call) {
  const auto all =
      gpu::Summarize(call.stream, call.In<Objects>(), call.Table(), call.Image(1), cpu::Probe::kValue, {}, 0);
  return Classified(call, FillRows(call.In<Objects>(), 1, [&](size_t i, double* row) { *row = all[i].mean; }));
}

Figures Scores(const Counts& counts) {
  const std::vector<double> by_class(counts.begin(), counts.end());
  const double total = std::accumulate(by_class.begin(), by_class.end(), 0.0);
  return {{"objects_by_class", by_class},
          {"positive_share", (total - by_class[0]) / total},
          {"h_score", 100 * (by_class[1] + 2 * by_class[2] + 3 * by_class[3]) / total}};
}

Parameter Bound(const char* name, const char* help, const char* fallback) {
  return Number(name, help).Between(-1e6, 1e6).Default(fallback);
}

}  // namespace

extern const Operation kClassify{
    .name = "classify",
    .summary =
        "Grades each object by an image's mean under it. The slide gets its `positive_share` and its `h_score`, from 0 "
        "to 300",
    .inputs = {{"objects", Kind::kObjects}, {"image", Kind::kGray}},
    .parameters = {Bound("weak", "From this mean on, an object is 1+", "0.2"),
                   Bound("moderate", "From this, 2+", "0.4"), Bound("strong", "From this, 3+", "0.6")},
    .output = CheckedFeatures,
    .columns = ClassColumn,
    .summarize = Scores,
    .on_cpu = ClassifyOnCpu,
    .on_device = ClassifyOnDevice,
};

}  // namespace slidemill
