#include "kernels/cpu/mask_logic.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Operation OnTwoMasks(std::string name, std::string summary, Mask (*combine)(const Mask&, const Mask&), gpu::Rule rule) {
  return {
      .name = std::move(name),
      .summary = std::move(summary),
      .inputs = {{"a", Kind::kMask}, {"b", Kind::kMask}},
      .on_cpu = [combine](const Call& call) -> Value { return combine(call.In<Mask>(0), call.In<Mask>(1)); },
      .on_device =
          [rule](const DeviceCall& call) { return gpu::Combine(call.stream, call.Image(0), call.Image(1), rule); },
  };
}

}  // namespace

extern const Operation kAnd = OnTwoMasks("and", "The pixels in both masks", cpu::And, gpu::kRuleMin);
extern const Operation kOr = OnTwoMasks("or", "The pixels in either mask", cpu::Or, gpu::kRuleMax);
extern const Operation kXor = OnTwoMasks("xor", "The pixels in exactly one of two masks", cpu::Xor, gpu::kRuleXor);

}  // namespace slidemill
