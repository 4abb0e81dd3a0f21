// Joins the objects of tiles that lie side by side into one sequence.
#pragma once

#include "objects/batch.h"

namespace slidemill {

// Puts a tile's next objects into the batch. It returns false, and leaves the batch as it is, once there are none.
using NextBatch = std::function<bool(Batch&)>;

// Gives the objects of all tiles in the order of their anchors. It holds one batch of each tile at a time.
void MergeByAnchor(const std::vector<NextBatch>& tiles, const ObjectSource::Visit& visit);

}  // namespace slidemill
