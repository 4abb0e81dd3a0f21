#include "kernels/cpu/components.h"
#include "kernels/gpu/components.h"
#include "ops/operation.h"

namespace slidemill {

extern const Operation kLabel{
    .name = "label",
    .summary = "Gives each connected region of a mask a label of its own",
    .inputs = {{"mask", Kind::kMask}},
    .parameters = {ConnectivityParameter()},
    .output = Always(Kind::kLabels),
    .spread = Spread::kOverLabel,
    .speedup = 6,
    .on_cpu = [](const Call& call) -> Value { return cpu::LabelRegions(call.In<Mask>(), call.args.connectivity()); },
    .on_device =
        [](const DeviceCall& call) { return gpu::LabelRegions(call.stream, call.Image(), call.args.connectivity()); },
};

}  // namespace slidemill
