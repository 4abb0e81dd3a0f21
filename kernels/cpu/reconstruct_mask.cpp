#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/reconstruct.h"
#include "kernels/cpu/regions.h"

namespace slidemill::cpu {

Mask ReconstructSteps(const Mask& marker, const Mask& limit, Connectivity connectivity, int steps) {
  const Disk neighbours(connectivity == Connectivity::kFour ? 1 : 1.5);
  Mask grown = And(marker, limit);
  for (int step = 0; step < steps; ++step) grown = And(Dilate(grown, neighbours), limit);
  return grown;
}

Mask Reconstruct(const Mask& marker, const Mask& limit, Connectivity connectivity) {
  const Labels regions = LabelRegions(limit, connectivity);
  Selection marked(regions.count);
  for (const Run& run : regions.runs) {
    marked[run.label] |= static_cast<uint8_t>(marker.AnyInSpan(run.y, run.x0, run.x1));
  }
  return Paint(regions, marked);
}

}  // namespace slidemill::cpu
