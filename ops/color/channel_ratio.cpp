#include <cmath>

#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/color/channel.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

struct Fraction {
  uint8_t numerator = 0;
  uint8_t denominator = 1;
};

// No ratio of two bytes lies between `ratio` and the largest such fraction that does not exceed it,
// so comparing with that fraction is exact.
Fraction LargestFractionUpTo(double ratio) {
  Fraction best;
  for (int denominator = 1; denominator <= 255; ++denominator) {
    const int numerator = std::min(255, static_cast<int>(std::floor(ratio * denominator + 1e-9)));
    if (numerator * best.denominator > best.numerator * denominator) {
      best = {static_cast<uint8_t>(numerator), static_cast<uint8_t>(denominator)};
    }
  }
  return best;
}

Value ChannelRatioOnCpu(const Call& call) {
  const Fraction bound = LargestFractionUpTo(call.args.Number("above"));
  return cpu::Outweighs(ChosenChannel(call, "numerator"), bound.denominator, ChosenChannel(call, "denominator"),
                        bound.numerator);
}

DeviceResult ChannelRatioOnDevice(const DeviceCall& call) {
  const Fraction bound = LargestFractionUpTo(call.args.Number("above"));
  return gpu::Outweighs(call.stream, call.Image(), ChannelIndex(call, "numerator"), bound.denominator,
                        ChannelIndex(call, "denominator"), bound.numerator);
}

}  // namespace

extern const Operation kChannelRatio{
    .name = "channel_ratio",
    .summary = "The pixels where one channel exceeds a multiple of another",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {ChannelParameter("numerator", "The channel that must be larger"),
                   ChannelParameter("denominator", "The channel that it is compared with"),
                   Number("above", "The multiple").Between(0, 255)},
    .output = Always(Kind::kMask),
    .on_cpu = ChannelRatioOnCpu,
    .on_device = ChannelRatioOnDevice,
};

}  // namespace slidemill
