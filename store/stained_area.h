// The area of a pipeline's `stained` mask within the tissue, for the slide and for each region.
#pragma once

#include "core/json.h"
#include "pipeline/plan.h"

namespace slidemill {

// The runs lie in the frame's core. The counts come in pairs, of studied and of stained pixels: first those outside
// all regions, and then those of each region. A pixel is where its centre is.
StepCounts CountStainedPixels(std::vector<Run> stained, const Frame& frame, const StudiedArea& studied);

// `counts` are those of all tiles. The summary must have its last regions.
void AddStainedArea(const Plan& plan, StepCounts counts, Json& summary);

}  // namespace slidemill
