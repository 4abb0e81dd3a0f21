// image.tif. The workers compress level 0, and keep a lossless reduction from which assembly makes the other levels.
#pragma once

#include "pipeline/blocks.h"
#include "results/journal/journal.h"

namespace slidemill {

// Adds what the part has of a tile's core. The step gives a colour image, an 8-bit grey one or a mask.
void AddImageToRecord(const TilePart& part, int step, const Rect& core, int jpeg_quality, TileRecord& record);

}  // namespace slidemill
