#include <cmath>

#include "core/error.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/logic/otsu.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Type CheckedMask(const Signature& step) {
  const Arguments& args = step.args;
  if (!args.Has("above") && !args.Has("below")) throw UsageError("give above, below or both");
  if (args.Is("above", "otsu") && args.Is("below", "otsu")) throw UsageError("only one of above and below can be otsu");
  if (args.IsNumber("above") && args.IsNumber("below") && args.Number("above") >= args.Number("below")) {
    throw UsageError("no value is above {} and below {}", args.Number("above"), args.Number("below"));
  }
  return {Kind::kMask};
}

std::unique_ptr<Estimator> OtsuIfAskedFor(const Signature& step) {
  for (const char* side : {"above", "below"}) {
    if (!step.args.Is(side, "otsu")) continue;
    return MakeOtsuEstimator([side, encoding = step.input_types[0].encoding](const OtsuSplit& split) {
      return Estimates{{{side, encoding.Decode(split.level)}}};
    });
  }
  return nullptr;
}

// The lowest and the highest stored value that pass. If none does, they cross.
std::pair<int, int> PassingValues(const Signature& step) {
  const Kind kind = step.input_types[0].kind;
  const Encoding& encoding = step.input_types[0].encoding;
  const double top = kind == Kind::kGray8 ? 255 : 65535;
  const double lowest = std::max(0.0, std::floor(encoding.Encode(step.args.Number("above", -kInfinity))) + 1);
  const double highest = std::min(top, std::ceil(encoding.Encode(step.args.Number("below", kInfinity))) - 1);
  return lowest > highest ? std::pair(1, 0) : std::pair(static_cast<int>(lowest), static_cast<int>(highest));
}

Value ThresholdOnCpu(const Call& call) {
  return call.With<Gray8, Gray16>(0, [&]<class T>(const Plane<T>& image) {
    const auto [lowest, highest] = PassingValues(call);
    return cpu::InRange(image, static_cast<T>(lowest), static_cast<T>(highest));
  });
}

DeviceResult ThresholdOnDevice(const DeviceCall& call) {
  const auto [lowest, highest] = PassingValues(call);
  return gpu::InRange(call.stream, call.Image(), lowest, highest);
}

Parameter Bound(std::string name, std::string help) {
  return Level(std::move(name), std::move(help)).Between(-kInfinity, kInfinity).Or({"otsu"}).Optional();
}

}  // namespace

extern const Operation kThreshold{
    .name = "threshold",
    .summary = "The pixels above a level, below one, or between two. `otsu` is one level for the whole slide",
    .inputs = {{"image", Kind::kGray}},
    .parameters = {Bound("above", "Keeps values strictly above this"),
                   Bound("below", "Keeps values strictly below this")},
    .output = CheckedMask,
    .estimator = OtsuIfAskedFor,
    .on_cpu = ThresholdOnCpu,
    .on_device = ThresholdOnDevice,
};

}  // namespace slidemill
