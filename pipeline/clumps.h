// Finds where a tile's window, by cutting a clump, may have given other results than that of its block would.
#pragma once

#include "pipeline/plan.h"

namespace slidemill {

// The pixels, of the frame's window, at which the objects, the image or the measured mask are in doubt. It is null if
// none can be. `values` holds the plan's results and its clumps.
std::shared_ptr<const Mask> FindEdgeEffects(const Plan& plan, const Frame& frame, const std::vector<Value>& values,
                                            const Rect& window_of_block);

}  // namespace slidemill
