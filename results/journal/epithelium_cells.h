// The epithelium on its way from the tiles to the slide's layout, which holds it on a coarse grid.
#pragma once

#include "results/journal/records.h"

namespace slidemill {

// The grid, with no cell set.
TissueMask BlankEpithelium(const Scale& scale);

// A cell is set if the pixel at its middle is. The runs lie in the analysis image.
std::string EncodeEpitheliumCells(const std::vector<Run>& runs, const Scale& scale);

// Throws SlideError.
TissueMask ReadEpithelium(const Records& records);

}  // namespace slidemill
