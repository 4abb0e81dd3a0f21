#include "ops/color/channel.h"
#include "kernels/gpu/pixels.h"

namespace slidemill {

extern const Operation kChannel{
    .name = "channel",
    .summary = "One channel of a colour image",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {ChannelParameter("channel", "Which one")},
    .output = Always(Kind::kGray8),
    .on_cpu = [](const Call& call) -> Value { return ChosenChannel(call, "channel").Share(); },
    .on_device =
        [](const DeviceCall& call) { return gpu::Channel(call.stream, call.Image(), ChannelIndex(call, "channel")); },
};

}  // namespace slidemill
