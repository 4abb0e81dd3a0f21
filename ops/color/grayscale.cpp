#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {

extern const Operation kGrayscale{
    .name = "grayscale",
    .summary = "Brightness, with the BT.601 weights 0.299, 0.587 and 0.114",
    .inputs = {{"image", Kind::kRgb}},
    .output = Always(Kind::kGray8),
    .on_cpu = [](const Call& call) -> Value { return cpu::Grayscale(call.In<Rgb>()); },
    .on_device = [](const DeviceCall& call) { return gpu::Grayscale(call.stream, call.Image()); },
};

}  // namespace slidemill
