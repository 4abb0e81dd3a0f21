// regions.csv, which has a row for each slide and region.
#pragma once

#include "core/slide_row.h"
#include "results/folders.h"

namespace slidemill {

// The table is made from the slides' summaries, and is empty if none has regions. Throws SlideError.
std::string FormatRegionTable(const JobFolder& folder, const Cohort& cohort, const std::vector<SlideRow>& rows,
                              bool makes_regions);

}  // namespace slidemill
