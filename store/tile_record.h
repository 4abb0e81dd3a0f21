// Turns a tile's results into its record.
#pragma once

#include "store/journal.h"
#include "store/tile_objects.h"
#include "store/totals.h"

namespace slidemill {

// `values` holds the plan's results, and `so_far` the tile's damage and its steps' counts. The record lacks the image.
TileRecord MakeRecord(int tile, const Plan& plan, const Survey& survey, const BatchMaker& batches, const Frame& frame,
                      const std::vector<Value>& values, const Totals& so_far);

}  // namespace slidemill
