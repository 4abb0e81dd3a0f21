// Label images: a whole number for each pixel, with 0 for the background.
#pragma once

#include "core/file.h"
#include "core/image.h"

namespace slidemill {

using LabelPlane = Plane<uint32_t>;

inline constexpr int64_t kMostLabelPixels = 1 << 27;

// A TIFF of 8, 16 or 32 bits, or a grey or palette PNG. Throws SlideError.
LabelPlane ReadLabelFile(const Path& path);

// For the readers behind it.
LabelPlane NewLabelPlane(Size size);
LabelPlane ReadPngLabels(const InputFile& file);

}  // namespace slidemill
