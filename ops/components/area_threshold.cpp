#include <cmath>
#include "core/error.h"
#include "kernels/cpu/components.h"
#include "kernels/gpu/components.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

Type CheckedInput(const Signature& step) {
  const Arguments& args = step.args;
  if (!args.Has("min") && !args.Has("max")) throw UsageError("give min, max or both");
  if (args.Number("min", 0) > args.Number("max", kNoLimit)) throw UsageError("min is larger than max");
  return step.input_types[0];
}

cpu::Selection WithinBounds(const Labels& labels, const Arguments& args) {
  const double least = args.Number("min", 0);
  const double most = args.Number("max", kNoLimit);
  cpu::Selection chosen;
  for (const int area : cpu::Areas(labels)) chosen.push_back(static_cast<uint8_t>(least <= area && area <= most));
  return chosen;
}

Value AreaThresholdOnCpu(const Call& call) {
  if (call.input_types[0].kind == Kind::kLabels) {
    return cpu::Keep(call.In<Labels>(), WithinBounds(call.In<Labels>(), call.args));
  }
  const Labels regions = cpu::LabelRegions(call.In<Mask>(), call.args.connectivity());
  return cpu::Paint(regions, WithinBounds(regions, call.args));
}

// The unseen rest of a region can only add to its area.
Mask UndecidedPieces(const Call& call, const CutClumps& cut) {
  const Labels pieces = cpu::LabelRegions(cut.pieces, call.args.connectivity());
  cpu::Selection undecided;
  for (const int area : cpu::Areas(pieces))
    undecided.push_back(
        static_cast<uint8_t>(call.args.Has("max") ? area <= call.args.Number("max") : area < call.args.Number("min")));
  return cpu::Paint(pieces, undecided);
}

DeviceResult AreaThresholdOnDevice(const DeviceCall& call) {
  const auto whole = [](double area) {
    return static_cast<int>(std::min<double>(area, std::numeric_limits<int>::max()));
  };
  const bool has_labels = call.input_types[0].kind == Kind::kLabels;
  const gpu::Image labels =
      has_labels ? call.Image() : gpu::LabelRegions(call.stream, call.Image(), call.args.connectivity());
  return gpu::KeepByArea(call.stream, labels, whole(std::ceil(call.args.Number("min", 0))),
                         whole(call.args.Number("max", kNoLimit)), has_labels);
}

}  // namespace

extern const Operation kAreaThreshold{
    .name = "area_threshold",
    .summary = "Keeps the labels, or a mask's connected regions, with min <= area <= max",
    .inputs = {{"regions", Kind::kMask | Kind::kLabels}},
    .parameters = {Area("min", "The smallest area kept").Optional(), Area("max", "The largest area kept").Optional(),
                   ConnectivityParameter()},
    .output = CheckedInput,
    .spread = Spread::kOverClump,
    .affected_part = UndecidedPieces,
    .speedup = 5,
    .on_cpu = AreaThresholdOnCpu,
    .on_device = AreaThresholdOnDevice,
};

}  // namespace slidemill
