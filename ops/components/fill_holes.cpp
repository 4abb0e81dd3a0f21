#include "kernels/cpu/components.h"
#include "kernels/gpu/components.h"
#include "ops/operation.h"

namespace slidemill {

extern const Operation kFillHoles{
    .name = "fill_holes",
    .summary = "Fills the 4-connected pieces of background that miss the slide's edge and fit `max_object_size`",
    .inputs = {{"mask", Kind::kMask}},
    .speedup = 5,
    .on_cpu = [](const Call& call) -> Value { return cpu::FillHoles(call.In<Mask>(), call.frame.max_object_size); },
    .on_device =
        [](const DeviceCall& call) { return gpu::FillHoles(call.stream, call.Image(), call.frame.max_object_size); },
};

}  // namespace slidemill
