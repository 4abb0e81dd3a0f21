// Erosion and dilation with a flat disk. What lies outside the image never wins.
#pragma once

#include <cmath>
#include <vector>

#include "core/image.h"
#include "core/mask.h"

namespace slidemill::cpu {

// The pixels with dx^2 + dy^2 <= radius^2.
class Disk {
 public:
  explicit Disk(double radius) {
    for (int dx = 0; dx <= radius; ++dx) {
      int dy = 0;
      while (dx * dx + (dy + 1) * (dy + 1) <= radius * radius) ++dy;
      half_chords_.push_back(dy);
    }
  }

  int reach() const { return static_cast<int>(half_chords_.size()) - 1; }
  // The column at `offset` from the centre goes this far up and down. So does that row, left and right.
  int HalfChord(int offset) const { return half_chords_[std::abs(offset)]; }

 private:
  std::vector<int> half_chords_;
};

template <class T>
Plane<T> Erode(const Plane<T>& image, const Disk& disk);
template <class T>
Plane<T> Dilate(const Plane<T>& image, const Disk& disk);

Mask Erode(const Mask& mask, const Disk& disk);
Mask Dilate(const Mask& mask, const Disk& disk);

}  // namespace slidemill::cpu
