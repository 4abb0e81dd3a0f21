#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/color/each_channel.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Value InvertOnCpu(const Call& call) {
  return call.With<Rgb, Gray8, Mask>(0, [](const auto& image) {
    return OnEachChannel(image, [](const auto& channel) { return cpu::Invert(channel); });
  });
}

}  // namespace

extern const Operation kInvert{
    .name = "invert",
    .summary = "255 minus each value, or the pixels outside a mask",
    .inputs = {{"image", Kind::kRgb | Kind::kGray8 | Kind::kMask}},
    .on_cpu = InvertOnCpu,
    .on_device = [](const DeviceCall& call) { return gpu::Invert(call.stream, call.Image()); },
};

}  // namespace slidemill
