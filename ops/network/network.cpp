#include "kernels/gpu/network.h"
#include "ops/network/model_file.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

cpu::Network NetworkOf(const Arguments& args) {
  const Attachment* file = args.File("model");
  if (file == nullptr && BuiltInModel().empty())
    throw UsageError("this program was built without weights; name a model file");
  try {
    return ParseModel(file != nullptr ? *file->bytes : BuiltInModel());
  } catch (const UsageError& error) {
    throw UsageError("the model {} cannot be used: {}", file != nullptr ? file->path : "that is built in",
                     error.what());
  }
}

Type CheckedMaps(const Signature& step) {
  NetworkOf(step.args);
  return {Kind::kRgb};
}

Value NetworkOnCpu(const Call& call) {
  const cpu::Network network = NetworkOf(call.args);
  return cpu::RunNetwork(network, call.In<Rgb>(), call.frame.OutToGrid(0, network.Stride()));
}

DeviceResult NetworkOnDevice(const DeviceCall& call) {
  const cpu::Network network = NetworkOf(call.args);
  return gpu::RunNetwork(call.stream, network, call.Image(), call.frame.OutToGrid(0, network.Stride()));
}

}  // namespace

extern const Operation kNetwork{
    .name = "network",
    .summary =
        "Three maps from an 8-bit convolutional network, as 128 + 16 logits: nucleus in red, its core in green, depth "
        "within it in blue",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {File("model", "From training/train.py. `monuseg` is built in, for H&E at about 0.5 um per pixel")
                       .Or({"monuseg"})
                       .BuiltIn([](std::string_view /*word*/) { return BuiltInModel(); })
                       .Default("monuseg")},
    .output = CheckedMaps,
    .reach = [](const Arguments& args) { return NetworkOf(args).Reach(); },
    .speedup = 25,
    .on_cpu = NetworkOnCpu,
    .on_device = NetworkOnDevice,
};

}  // namespace slidemill
