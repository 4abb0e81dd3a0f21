// A tile of image.tif as a whole JPEG stream.
#pragma once

#include <string>

#include "core/image.h"

namespace slidemill {

// From this quality on, colour keeps its full resolution, in RGB, since Bio-Formats would convert such YCbCr twice.
// Below, it is YCbCr, with colour halved both ways.
inline constexpr int kFullColorQuality = 90;

// Beyond `area`, the edge pixels repeat, so that the padding does not ring into the image.
std::string CompressJpegTile(const Rgb& image, const Rect& area, Size size, int quality);

}  // namespace slidemill
