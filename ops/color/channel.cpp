#include "ops/color/channel.h"
#include "core/channel_names.h"
#include "core/error.h"
#include "kernels/gpu/pixels.h"

namespace slidemill {
namespace {

int ChosenIndex(const Call& call) {
  return call.args.Has("index") ? call.args.Whole("index") : ChannelIndex(call, "channel");
}

Type TypeOfChannel(const Signature& step) {
  if (std::ranges::count(std::array{step.args.Has("channel"), step.args.Has("index"), step.args.Has("name")}, true) !=
      1) {
    throw UsageError(R"(it needs "channel:", which takes red, green, blue, or else "index:" or "name:")");
  }
  if (step.args.Has("name")) {
    if (step.input_names[0] != "slide")
      throw UsageError("a channel with a name comes from the slide, so write \"in: slide\"");
    if (!step.channels.empty()) FindChannel(step.channels, step.args.Word("name"));
    return {Kind::kGray16, {.bins = {.shift = 8}}};
  }
  const Type& input = step.input_types[0];
  if (!input.IsUsersMaps() && step.args.Number("index", 0) >= input.Planes()) {
    throw UsageError("index must be below {}", input.Planes());
  }
  return {Kind::kGray8};
}

Value ChannelOnCpu(const Call& call) {
  if (call.args.Has("name") && call.frame.read_reals) {
    throw SlideError(
        "`channel` takes unsigned whole numbers of up to 16 bits, which this file does not have; "
        "dna_channel, channel_stats and channel_means take any");
  }
  if (call.args.Has("name"))
    return call.frame.read_channel(FindChannel(call.channels, call.args.Word("name")), call.frame.scale.factor,
                                   call.frame.window);
  const int index = ChosenIndex(call);
  const auto* maps = std::get_if<Maps>(call.inputs[0]);
  if (maps == nullptr) return call.In<Rgb>().channels[index].Share();
  if (maps->planes.empty()) return Gray8(call.frame.window.size(), 0);  // No model has been called on bare glass.
  if (index < std::ssize(maps->planes)) return maps->planes[index].Share();
  throw SlideError("channel asks for the map with the index {}, but the model gives {}, counted from 0", index,
                   maps->planes.size());
}

}  // namespace

extern const Operation kChannel{
    .name = "channel",
    .summary = "One channel of a colour image, one of a network's maps, or a named channel of the slide",
    .inputs = {{"image", Kind::kRgb | Kind::kMaps}},
    .parameters = {ChannelParameter("channel", "Which one. Of maps, these are the first three").Optional(),
                   Integer("index", "The same as a number, from 0").Between(0, 255).Optional(),
                   NameOfClass(
                       "name",
                       "A channel of the slide, as in fluorescence, in the file's own values. `auto` is that of DNA")
                       .Optional()},
    .output = TypeOfChannel,
    .on_cpu = ChannelOnCpu,
    .on_device = [](const DeviceCall& call) { return gpu::Channel(call.stream, call.Image(), ChosenIndex(call)); },
    .reads_channels = [](const auto& has) { return has("name"); },
};

}  // namespace slidemill
