#include "kernels/gpu/network.h"

#include <numeric>

#include <mutex>
#include "core/hash.h"
#include "kernels/gpu/pixels.h"
#include "ops/network/model_file.h"
#include "ops/network/tissue_cells.h"

namespace slidemill {
namespace {

std::string_view BytesOfModel(const Arguments& args) {
  const Attachment* file = args.File("model");
  return file != nullptr ? *file->bytes : BuiltInModel(args.Word("model"));
}

Model ModelOf(const Arguments& args) {
  const Attachment* file = args.File("model");
  try {
    return ParseModel(BytesOfModel(args));
  } catch (const UsageError& error) {
    throw UsageError("the model {} cannot be used: {}", file != nullptr ? file->path : "that is built in",
                     error.what());
  }
}

// The three maps of format 1 are a colour image, which any filter takes.
bool GivesColors(const cpu::Network& network) { return network.Outputs() == 3; }

Type CheckedMaps(const Signature& step) {
  Model model = ModelOf(step.args);
  const bool is_gray = step.input_types[0].kind == Kind::kGray8;
  if (is_gray && model.imaging == Imaging::kBrightfield) {
    throw UsageError(
        "the model is for brightfield, but the image is grey; take one that was trained with --fluorescence");
  }
  if (!is_gray && model.imaging == Imaging::kFluorescence)
    throw UsageError("the model is for a DNA channel, but the image is in colour; use it in cells-fluorescence");
  return {GivesColors(model.network) ? Kind::kRgb : Kind::kMaps, {}, std::move(model.classes), {}, model.layout};
}

Rgb AsColors(const Value& image) {
  const auto* gray = std::get_if<Gray8>(&image);
  if (gray == nullptr) return std::get<Rgb>(image).Share();
  Rgb colors;
  colors.channels = {gray->Share(), gray->Share(), gray->Share()};
  return colors;
}

gpu::Image AsColors(Stream& stream, const gpu::Image& image) {
  if (image.planes == 3) return image;
  std::vector<uint8_t> same(256);
  std::iota(same.begin(), same.end(), 0);
  gpu::Image colors = gpu::NewImage(stream, image.size, 1, 3);
  for (int c = 0; c < 3; ++c) gpu::LookUp(stream, image, same, colors, c);
  return colors;
}

// The latest network is kept, since tile after tile asks for the same one.
std::shared_ptr<const cpu::ReadyNetwork> ReadyNetworkOf(const Arguments& args) {
  static std::mutex mutex;
  static std::pair<uint64_t, std::shared_ptr<const cpu::ReadyNetwork>> latest;
  const uint64_t hash = Hash(BytesOfModel(args));
  const std::lock_guard lock(mutex);
  if (!latest.second || latest.first != hash)
    latest = {hash, std::make_shared<cpu::ReadyNetwork>(ModelOf(args).network)};
  return latest.second;
}

Maps RunNearTissue(const cpu::ReadyNetwork& ready, const Rgb& image, const Frame& frame) {
  const cpu::Network& network = ready.network();
  const TissueCells cells(frame, network.Reach());
  Maps maps;
  for (int map = 0; map < network.Outputs(); ++map) maps.planes.emplace_back(image.size());
  for (const Rect& area : cells.Cover()) {
    const Rect domain = network.DomainFor(area.Moved(frame.window.origin())).Moved(-frame.window.origin());
    ready.Run(image, domain.Intersection(frame.OutToGrid(0, network.Stride())), area, maps);
  }
  for (const Rect& area : cells.UnwantedAreas()) {
    for (Gray8& plane : maps.planes) FillPixels<uint8_t>(plane, area, 0);
  }
  return maps;
}

Value NetworkOnCpu(const Call& call) {
  const auto ready = ReadyNetworkOf(call.args);
  Maps maps = RunNearTissue(*ready, AsColors(*call.inputs[0]), call.frame);
  if (!GivesColors(ready->network())) return maps;
  Rgb image;
  std::ranges::move(maps.planes, image.channels.begin());
  return image;
}

DeviceResult NetworkOnDevice(const DeviceCall& call) {
  const cpu::Network network = ModelOf(call.args).network;
  return gpu::RunNetwork(call.stream, network, AsColors(call.stream, call.Image()),
                         call.frame.OutToGrid(0, network.Stride()),
                         TissueCells(call.frame, network.Reach()).UnwantedAreas());
}

}  // namespace

extern const Operation kNetwork{
    .name = "network",
    .summary =
        "Maps from an 8-bit convolutional network, as 128 + 16 logits: nucleus in red, its core in green, and then the "
        "offsets to its centre, the epithelium and the classes, as far as the model has them. Far from the tissue all "
        "are 0",
    .inputs = {{"image", Kind::kRgb | Kind::kGray8}},
    .parameters = {File("model", "From `slidemill train`, or built in. All are for 0.5 um per pixel")
                       .Or({"cells", "cells-ihc", "cells-fluorescence"})
                       .BuiltIn(BuiltInModel)
                       .Default("cells")},
    .output = CheckedMaps,
    .reach = [](const Arguments& args) { return ModelOf(args).network.Reach(); },
    .skips_glass = true,
    .usual_resolution = 0.5,
    .speedup = 200,
    .on_cpu = NetworkOnCpu,
    .on_device = NetworkOnDevice,
};

}  // namespace slidemill
