#include "kernels/gpu/network.h"
#include "ops/network/model_file.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Model ModelOf(const Arguments& args) {
  const Attachment* file = args.File("model");
  const std::string_view bytes = file != nullptr ? *file->bytes : BuiltInModel(args.Word("model"));
  if (file == nullptr && bytes.empty())
    throw UsageError("this program was built without the weights of {}; name a model file", args.Word("model"));
  try {
    return ParseModel(bytes);
  } catch (const UsageError& error) {
    throw UsageError("the model {} cannot be used: {}", file != nullptr ? file->path : "that is built in",
                     error.what());
  }
}

// Three maps alone are a colour image, which any filter takes.
Type CheckedMaps(const Signature& step) {
  std::vector<ObjectClass> classes = ModelOf(step.args).classes;
  return {classes.empty() ? Kind::kRgb : Kind::kMaps, {}, std::move(classes)};
}

Value NetworkOnCpu(const Call& call) {
  const auto [network, classes] = ModelOf(call.args);
  Maps maps = cpu::RunNetwork(network, call.In<Rgb>(), call.frame.OutToGrid(0, network.Stride()));
  if (!classes.empty()) return maps;
  Rgb image;
  std::ranges::move(maps.planes, image.channels.begin());
  return image;
}

DeviceResult NetworkOnDevice(const DeviceCall& call) {
  const cpu::Network network = ModelOf(call.args).network;
  return gpu::RunNetwork(call.stream, network, call.Image(), call.frame.OutToGrid(0, network.Stride()));
}

}  // namespace

extern const Operation kNetwork{
    .name = "network",
    .summary =
        "Maps from an 8-bit convolutional network, as 128 + 16 logits: nucleus in red, its core in green, depth "
        "within it in blue. A model with classes adds one for each",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {File("model",
                        "From training/train.py. Those of `cells`, `cells-ihc` and `nuclei-net` are built in, for 0.5 "
                        "um per pixel")
                       .Or({"cells", "cells-ihc", "monuseg"})
                       .BuiltIn(BuiltInModel)
                       .Default("monuseg")},
    .output = CheckedMaps,
    .reach = [](const Arguments& args) { return ModelOf(args).network.Reach(); },
    .speedup = 25,
    .on_cpu = NetworkOnCpu,
    .on_device = NetworkOnDevice,
};

}  // namespace slidemill
