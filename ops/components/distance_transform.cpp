#include "kernels/cpu/components.h"
#include "kernels/cpu/distance.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

// The bins for entropy are a quarter of a pixel wide.
constexpr Encoding kDistance{.meaning = Meaning::kDistance, .step = 1.0 / cpu::kDistanceSteps, .bins = {.shift = 2}};

// A pixel is right unless the doubt is as near to it as the outside of the mask is.
Mask PiecesNearEdgeEffect(const Call& /*call*/, const CutClumps& cut) {
  const auto& distance = std::get<Gray16>(cut.result);
  Mask near(cut.pieces.size());
  for (const Run& run : cpu::FindRuns(cut.pieces)) {
    const uint16_t* row = distance.Row(run.y);
    const int radius = *std::max_element(row + run.x0, row + run.x1) / cpu::kDistanceSteps + 1;
    if (cut.affected.AnyIn(run.box().Grown(radius))) near.SetSpan(run.y, run.x0, run.x1);
  }
  return near;
}

}  // namespace

extern const Operation kDistanceTransform{
    .name = "distance_transform",
    .summary = "The Euclidean distance to the nearest pixel outside a mask, rounded down to 1/16 pixel",
    .inputs = {{"mask", Kind::kMask}},
    .output = Always(Kind::kGray16, kDistance),
    .spread = Spread::kOverClump,
    .affected_part = PiecesNearEdgeEffect,
    .speedup = 7,
    .on_cpu = [](const Call& call) -> Value { return cpu::DistanceTransform(call.In<Mask>()); },
    .on_device = [](const DeviceCall& call) { return gpu::DistanceTransform(call.stream, call.Image()); },
};

}  // namespace slidemill
