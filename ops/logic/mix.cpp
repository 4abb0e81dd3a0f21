#include <cmath>

#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr int kLargestWeight = 15;  // between stored values, so that sums fit 31 bits

cpu::Mixture MixtureOf(const Signature& step) {
  const Encoding& a = step.input_types[0].encoding;
  const Encoding& b = step.input_types[1].encoding;
  const double b_weight = step.args.Number("b") * b.step / a.step;
  if (std::abs(b_weight) > kLargestWeight)
    throw UsageError("between these two images, b can be at most {:.3g} either way", kLargestWeight * a.step / b.step);
  const auto fixed = [](double weight) { return static_cast<int>(std::lround(weight * (1 << cpu::Mixture::kBits))); };
  return {fixed(step.args.Number("a")), a.zero, fixed(b_weight), b.zero};
}

Type CheckedFirst(const Signature& step) {
  MixtureOf(step);
  return step.input_types[0];
}

Value MixOnCpu(const Call& call) {
  return call.With<Gray8, Gray16>(0, [&](const auto& a) {
    return call.With<Gray8, Gray16>(1, [&](const auto& b) { return cpu::Mix(a, b, MixtureOf(call)); });
  });
}

}  // namespace

extern const Operation kMix{
    .name = "mix",
    .summary =
        "A weighted sum of two images, each in its own unit. The result is of the first one's kind, and clamped to its "
        "range",
    .inputs = {{"a", Kind::kGray}, {"b", Kind::kGray}},
    .parameters = {Number("a", "The first one's weight").Between(-kLargestWeight, kLargestWeight).Default("1"),
                   Number("b", "The second one's").Between(-1e5, 1e5).Default("1")},
    .output = CheckedFirst,
    .on_cpu = MixOnCpu,
    .on_device =
        [](const DeviceCall& call) { return gpu::Mix(call.stream, call.Image(0), call.Image(1), MixtureOf(call)); },
};

}  // namespace slidemill
