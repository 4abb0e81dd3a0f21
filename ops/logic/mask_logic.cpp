#include "kernels/cpu/mask_logic.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Operation OnTwoMasks(std::string name, std::string summary, Mask (*combine)(const Mask&, const Mask&)) {
  return {
      .name = std::move(name),
      .summary = std::move(summary),
      .inputs = {{"a", Kind::kMask}, {"b", Kind::kMask}},
      .on_cpu = [combine](const Call& call) -> Value { return combine(call.In<Mask>(0), call.In<Mask>(1)); },
  };
}

}  // namespace

extern const Operation kAnd = OnTwoMasks("and", "The pixels in both masks", cpu::And);
extern const Operation kOr = OnTwoMasks("or", "The pixels in either mask", cpu::Or);
extern const Operation kXor = OnTwoMasks("xor", "The pixels in exactly one of two masks", cpu::Xor);

}  // namespace slidemill
