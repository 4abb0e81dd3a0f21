// From a TIFF's tiles or strips, however their samples are laid out, to 8-bit colour on white.
#pragma once

#include "core/image.h"
#include "slide/tiff_file.h"

namespace slidemill {

// Throws SlideError, naming what is not supported.
void CheckPixelFormat(const TiffDirectory& tags);

// Whether each chunk is one JPEG stream of grey or colour, which we decode without libtiff.
bool IsPlainJpeg(const TiffDirectory& tags);

// Decodes chunk number `index`, which covers `area`, through libtiff. The file is at the directory of `tags`.
void DecodeTiffChunk(TiffFile& file, const TiffDirectory& tags, int index, const Rect& area, Rgb& out);

}  // namespace slidemill
