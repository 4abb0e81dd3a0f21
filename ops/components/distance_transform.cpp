#include "kernels/cpu/distance.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

// The bins for entropy are a quarter of a pixel wide.
constexpr Encoding kDistance{.meaning = Meaning::kDistance, .step = 1.0 / cpu::kDistanceSteps, .bins = {.shift = 2}};

}  // namespace

extern const Operation kDistanceTransform{
    .name = "distance_transform",
    .summary = "The Euclidean distance to the nearest pixel outside a mask, rounded down to 1/16 pixel",
    .inputs = {{"mask", Kind::kMask}},
    .output = Always(Kind::kGray16, kDistance),
    .spread = Spread::kOverClump,
    .speedup = 7,
    .on_cpu = [](const Call& call) -> Value { return cpu::DistanceTransform(call.In<Mask>()); },
    .on_device = [](const DeviceCall& call) { return gpu::DistanceTransform(call.stream, call.Image()); },
};

}  // namespace slidemill
