#include "ops/operation.h"

namespace slidemill {
namespace {

Value SplitChannelsOnCpu(const Call& call) {
  Several channels;
  for (const Gray8& channel : call.In<Rgb>().channels) channels.outputs.emplace_back(channel.Share());
  return channels;
}

}  // namespace

extern const Operation kSplitChannels{
    .name = "split_channels",
    .summary = "The three channels of a colour image. Name them all, as in `out: [red, green, blue]`",
    .inputs = {{"image", Kind::kRgb}},
    .output =
        [](const Signature& /*step*/) {
          return Type{.kind = Kind::kSeveral, .outputs = std::vector(3, Type{Kind::kGray8})};
        },
    .on_cpu = SplitChannelsOnCpu,
};

}  // namespace slidemill
