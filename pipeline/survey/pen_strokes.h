// Finds the strokes of felt-tip pens. Thin ink has colours that tissue can have too, so their shape must tell as well.
#pragma once

#include "core/image.h"
#include "core/mask.h"

namespace slidemill {

// `stained` is all that is not glass. Without a sure stroke of some pen, nothing counts as that pen's ink.
Mask FindPenStrokes(const Rgb& overview, Color glass, const Mask& stained, double microns_per_pixel);

}  // namespace slidemill
