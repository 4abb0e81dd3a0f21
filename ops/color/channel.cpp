#include "ops/color/channel.h"
#include "kernels/gpu/pixels.h"

namespace slidemill {
namespace {

Value ChannelOnCpu(const Call& call) {
  const auto* maps = std::get_if<Maps>(call.inputs[0]);
  return (maps != nullptr ? maps->planes[ChannelIndex(call, "channel")] : ChosenChannel(call, "channel")).Share();
}

}  // namespace

extern const Operation kChannel{
    .name = "channel",
    .summary = "One channel of a colour image, or one of a network's first three maps",
    .inputs = {{"image", Kind::kRgb | Kind::kMaps}},
    .parameters = {ChannelParameter("channel", "Which one")},
    .output = Always(Kind::kGray8),
    .on_cpu = ChannelOnCpu,
    .on_device =
        [](const DeviceCall& call) { return gpu::Channel(call.stream, call.Image(), ChannelIndex(call, "channel")); },
};

}  // namespace slidemill
