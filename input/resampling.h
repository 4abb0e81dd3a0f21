// The analysis image, at any scale.
#pragma once

#include "input/slide.h"

namespace slidemill {

// Reads `area` of the image in which each pixel is the mean of `factor` x `factor` pixels of level 0.
// The factor need not be whole, and may be below one.
Rgb ReadResampled(const Slide& slide, double factor, const Rect& area, Damage* damage);
// The same for a factor that is not whole, into `out` from `at` on. It may write over what lies to the right of that.
void ReadResampled(const Slide& slide, double factor, const Rect& area, Rgb& out, Point at, Damage* damage);

}  // namespace slidemill
