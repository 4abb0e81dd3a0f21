// From a decoder's pixels to the analysis image.
#pragma once

#include "core/image.h"

namespace slidemill::cpu {

// Splits one row of red, green and blue bytes into row y of `image`. It may read up to 64 pixels too many.
void Deinterleave(const uint8_t* pixels, Rgb& image, int y);

// The other way, for `count` pixels from `first` on. It may write up to 64 pixels too many.
void Interleave(const Rgb& image, Point first, int count, uint8_t* pixels);

inline constexpr int kLargestReduction = 256;

// Writes the mean, rounded half up, of each `factor` x `factor` block of `area` to `out`, from row `out_y` on.
// The area starts at x = 0. Blocks that it cuts short average what they have.
void Reduce(const Gray8& image, const Rect& area, int factor, Gray8& out, int out_y);

}  // namespace slidemill::cpu
