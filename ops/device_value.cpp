#include "ops/device_value.h"

namespace slidemill {

DeviceValue Upload(Stream& stream, const Value& value) {
  DeviceValue copy;
  std::visit(
      [&](const auto& content) {
        if constexpr (requires { gpu::Upload(stream, content); }) copy = gpu::Upload(stream, content);
      },
      value);
  stream.Finish();
  return copy;
}

Value Download(Stream& stream, const gpu::Image& image, Kind kind) {
  if (kind == Kind::kRgb) return gpu::DownloadRgb(stream, image);
  if (kind == Kind::kMaps) return gpu::DownloadMaps(stream, image);
  if (kind == Kind::kGray8) return gpu::DownloadPlane<uint8_t>(stream, image);
  if (kind == Kind::kGray16) return gpu::DownloadPlane<uint16_t>(stream, image);
  if (kind == Kind::kMask) return gpu::DownloadMask(stream, image);
  return gpu::DownloadLabels(stream, image);
}

Value ToHost(Stream& stream, DeviceResult result, Kind kind) {
  if (auto* objects = std::get_if<Objects>(&result)) return std::move(*objects);
  if (auto* features = std::get_if<Features>(&result)) return std::move(*features);
  return Download(stream, std::get<gpu::Image>(result), kind);
}

}  // namespace slidemill
