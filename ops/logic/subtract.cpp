#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

// The inputs' zeros cancel.
Type TypeOfDifference(const Signature& step) {
  Type type = TypeOfBothInputs(step);
  type.encoding.zero = 0;
  type.encoding.bins.first = 0;
  return type;
}

Value SubtractOnCpu(const Call& call) {
  return call.With<Gray8, Gray16, Mask>(
      0, [&]<class Image>(const Image& a) { return cpu::Subtract(a, call.In<Image>(1)); });
}

}  // namespace

extern const Operation kSubtract{
    .name = "subtract",
    .summary = "a minus b, but at least zero; for masks, what is in a and not in b",
    .inputs = {{"a", Kind::kGray | Kind::kMask}, {"b", Kind::kGray | Kind::kMask}},
    .output = TypeOfDifference,
    .on_cpu = SubtractOnCpu,
    .on_device =
        [](const DeviceCall& call) {
          return gpu::Combine(call.stream, call.Image(0), call.Image(1), gpu::kRuleSubtract);
        },
};

}  // namespace slidemill
