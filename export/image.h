// image.tif. The workers compress level 0, and keep a lossless reduction from which assembly makes the other levels.
#pragma once

#include "core/image.h"
#include "ops/operation.h"
#include "store/journal.h"

namespace slidemill {

// `image` is a colour image, an 8-bit grey one or a mask.
void AddImageToRecord(const Value& image, const Frame& frame, int jpeg_quality, TileRecord& record);

}  // namespace slidemill
