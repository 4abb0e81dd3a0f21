// Chooses the places at which the survey looks closely. The tiling has no part in it.
#pragma once

#include <vector>

#include "core/tissue_mask.h"

namespace slidemill {

// In raster order.
std::vector<Rect> CellsWithTissue(const TissueMask& solid, const Grid& grid);
// The samples are spread evenly, by golden-ratio steps, which no pattern in the slide falls in with.
std::vector<Rect> Sample(const std::vector<Rect>& candidates, size_t wanted);

}  // namespace slidemill
