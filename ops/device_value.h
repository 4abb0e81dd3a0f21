// A value in an accelerator's memory, and the copies between there and the host.
#pragma once

#include "kernels/gpu/image.h"
#include "ops/value.h"

namespace slidemill {

using DeviceValue = std::variant<std::monostate, gpu::Image, gpu::ObjectTable>;

// Images stay on the device. Objects and features come to the host at once, since the record needs them there.
using DeviceResult = std::variant<gpu::Image, Objects, Features>;

// Anything but features. It returns when the value can be used on any stream.
DeviceValue Upload(Stream& stream, const Value& value);

Value Download(Stream& stream, const gpu::Image& image, Kind kind);
Value ToHost(Stream& stream, DeviceResult result, Kind kind);

}  // namespace slidemill
