#include <cmath>

#include "kernels/cpu/maxima.h"
#include "kernels/gpu/floods.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

int StepsOfH(const Signature& step) {
  const Kind kind = step.input_types[0].kind;
  const Encoding& encoding = step.input_types[0].encoding;
  return static_cast<int>(
      std::min(std::round(step.args.Number("h") / encoding.step), kind == Kind::kGray8 ? 255.0 : 65535));
}

Value HMaximaOnCpu(const Call& call) {
  return call.With<Gray8, Gray16>(
      0, [&]<class T>(const Plane<T>& image) { return cpu::HMaxima(image, static_cast<T>(StepsOfH(call))); });
}

}  // namespace

extern const Operation kHMaxima{
    .name = "h_maxima",
    .summary = "The tops, down to h below each summit, of the peaks that rise more than h above their surroundings",
    .inputs = {{"image", Kind::kGray}},
    .parameters = {Level("h", "Lower peaks are flattened")},
    .output = Always(Kind::kMask),
    .spread = Spread::kOverSummit,
    .speedup = 5,
    .on_cpu = HMaximaOnCpu,
    .on_device = [](const DeviceCall& call) { return gpu::HMaxima(call.stream, call.Image(), StepsOfH(call)); },
};

}  // namespace slidemill
