// A synthetic H&E section, so that a new user needs no data.
#pragma once

#include "core/file.h"

namespace slidemill {

// Writes a tiled TIFF at 0.5 um per pixel, the same every time, and returns how many nuclei it has.
// Throws OutputError.
int DrawDemoSlide(const Path& path);

}  // namespace slidemill
