// Cuts the objects' runs into the tiles of a label image, and holds only a few rows of those at a time.
#pragma once

#include <functional>

#include "objects/batch.h"

namespace slidemill {

// Gets one row of tiles. Each has its runs in its own frame, whose labels are the objects' ids.
using VisitLabelTiles = std::function<void(int row, const std::vector<std::vector<Run>>& tiles)>;

// The image has every `step`th pixel of the analysis image, and `grid` cuts it. Throws SlideError.
void ForEachRowOfLabelTiles(const ObjectSource& objects, int step, const Grid& grid, const VisitLabelTiles& visit);

}  // namespace slidemill
