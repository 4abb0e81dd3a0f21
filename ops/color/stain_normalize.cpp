#include <cmath>

#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/color/stain_vectors.h"

namespace slidemill {
namespace {

constexpr double kLargestGain = 4;  // more would show little but noise

// For each new channel, its density as weights of the old ones. What neither stain explains stays as it is.
std::array<cpu::Vector3, 3> Restaining(const Arguments& args) {
  const std::vector<cpu::Vector3> from = StainsOf(args, "stains");
  const std::vector<cpu::Vector3> to = StainsOf(args, "target");
  WeightsOf(to, 0);
  std::array<cpu::Vector3, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (const int stain : {0, 1}) {
    const double wanted = args.Number(stain == 0 ? "first_level" : "second_level");
    const double gain = std::clamp(wanted / std::max(LevelOf(args, stain), 1e-3), 1 / kLargestGain, kLargestGain);
    const cpu::Vector3 change = cpu::Sum(cpu::Normalized(to[stain]), gain, cpu::Normalized(from[stain]), -1);
    for (int c = 0; c < 3; ++c) rows[c] = cpu::Sum(rows[c], 1, WeightsOf(from, stain), change[c]);
  }
  return rows;
}

Type CheckedStains(const Signature& step) {
  Restaining(step.args);
  return {Kind::kRgb};
}

const std::vector<uint8_t>& LightByDensity() {
  static const std::vector<uint8_t> kTable = [] {
    std::vector<uint8_t> table(65536);
    for (int stored = 0; stored < 65536; ++stored)
      table[stored] = std::lround(255 * std::pow(10, -std::max(kDensity.Decode(stored), 0.0)));
    return table;
  }();
  return kTable;
}

Value StainNormalizeOnCpu(const Call& call) {
  const std::array<cpu::Vector3, 3> rows = Restaining(call.args);
  Rgb out;
  for (int c = 0; c < 3; ++c)
    out.channels[c] = cpu::LookUp(cpu::StainDensity(call.In<Rgb>(), rows[c], nullptr), LightByDensity());
  return out;
}

DeviceResult StainNormalizeOnDevice(const DeviceCall& call) {
  const std::array<cpu::Vector3, 3> rows = Restaining(call.args);
  gpu::Image out = gpu::NewLike(call.stream, call.Image());
  for (int c = 0; c < 3; ++c)
    gpu::LookUp(call.stream, gpu::StainDensity(call.stream, call.Image(), rows[c]), LightByDensity(), out, c);
  return out;
}

}  // namespace

extern const Operation kStainNormalize{
    .name = "stain_normalize",
    .summary = "Gives the slide's two stains the hues and the strengths of a target, by one map for the whole slide",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {Numbers("stains", "The slide's own, as in color_deconvolution")
                       .Between(-1000, 1000)
                       .Or({"auto", "he", "hdab"})
                       .Default("auto"),
                   Numbers("target", "Those that it is to have").Between(-1000, 1000).Or({"he", "hdab"}).Default("he"),
                   Number("first_level", "The density that the first stain's 99th percentile is to have")
                       .Between(0.01, 3)
                       .Default("0.856"),
                   Number("second_level", "The same for the second").Between(0.01, 3).Default("0.448")},
    .output = CheckedStains,
    .estimator = [](const Signature& step) { return MakeStainEstimator(step.args); },
    .on_cpu = StainNormalizeOnCpu,
    .on_device = StainNormalizeOnDevice,
};

}  // namespace slidemill
