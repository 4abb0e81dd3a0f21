#include "kernels/cpu/components.h"
#include "kernels/gpu/components.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

int LargestHole(const Call& call) {
  return call.args.Has("up_to") ? call.args.Whole("up_to") : call.frame.max_object_size;
}

}  // namespace

extern const Operation kFillHoles{
    .name = "fill_holes",
    .summary = "Fills the 4-connected pieces of background that miss the slide's edge and are not too large",
    .inputs = {{"mask", Kind::kMask}},
    .parameters = {Length("up_to", "A wider or taller hole stays open. Without it, that is `max_object_size`")
                       .Between(1, 2048)
                       .Optional()},
    .reach = [](const Arguments& args) { return args.Has("up_to") ? args.Whole("up_to") : 0; },
    .spread = Spread::kOverHoles,
    .speedup = 5,
    .on_cpu = [](const Call& call) -> Value { return cpu::FillHoles(call.In<Mask>(), LargestHole(call)); },
    .on_device = [](const DeviceCall& call) { return gpu::FillHoles(call.stream, call.Image(), LargestHole(call)); },
};

}  // namespace slidemill
