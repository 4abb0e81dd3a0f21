// The area of the stained mask within the tissue, for the slide and for each region.
#pragma once

#include "core/json.h"
#include "pipeline/plan.h"

namespace slidemill {

// The runs lie in the frame's core. The counts come in pairs, of studied pixels and of those in the mask: first outside
// all regions, and then in each region. A pixel is where its centre is.
StepCounts CountMaskPixels(std::vector<Run> mask, const Frame& frame, const StudiedArea& studied);

// Takes what is damaged out of the studied pixels. `lost` is as StudiedArea::AreasWithin gives it.
void LeaveOutDamage(const std::vector<double>& lost, const Scale& scale, StepCounts& counts);

// The counts are those of all tiles. The summary must have its last regions.
void AddStainedArea(const std::string& step, const Scale& scale, StepCounts counts, Json& summary);

}  // namespace slidemill
