// image.tif. The workers compress level 0, and keep a lossless reduction from which assembly makes the other levels.
#pragma once

#include "core/image.h"
#include "ops/operation.h"
#include "results/survey.h"

namespace slidemill {

// A task's tile must consist of whole TIFF tiles.
int RoundToImageTiles(int tile_size);

// `image` is a colour image, an 8-bit grey one or a mask.
void AddImageToRecord(const Value& image, const Frame& frame, int jpeg_quality, TileRecord& record);

void WritePyramid(const StoredSurvey& stored, std::string_view color_profile, DraftFile& file);

}  // namespace slidemill
