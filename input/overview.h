// A whole slide at a coarse scale.
#pragma once

#include "input/slide.h"

namespace slidemill {

struct Overview {
  Rgb pixels;
  double cell_width;  // in level-0 pixels
  double cell_height;
  int level;  // that it was made from
  bool is_damaged = false;
};

// The overview's pixels are about `wanted` level-0 pixels wide, or finer. They come from a level that is at least
// `oversampling` times as fine. What cannot be decoded gets the colour `unreadable`.
Overview ReadOverview(const Slide& slide, double wanted, double oversampling, Color unreadable);

// Each pixel is the mean of `factor` x `factor`.
Rgb Reduced(const Rgb& image, int factor);
// Reduces the image by the least whole factor that takes it within `side`.
Rgb ShrinkToFit(const Rgb& image, int side);

}  // namespace slidemill
