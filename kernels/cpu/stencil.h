// One object drawn on a small grid of its own, for work that looks at neighbouring pixels.
#pragma once

#include <span>
#include <vector>

#include "core/labels.h"

namespace slidemill::cpu {

// A byte per pixel of the box and of a border of one: 1 under the runs, else 0. Its memory is reused.
class Stencil {
 public:
  void Draw(std::span<const Run> runs, const Rect& box) {
    box_ = box.Grown(1);
    cells_.assign(box_.size().Area(), 0);
    for (const Run& run : runs) std::fill_n(At(run.x0, run.y), run.length(), 1);
  }

  uint8_t* At(int x, int y) { return cells_.data() + (y - box_.y0) * stride() + (x - box_.x0); }
  ptrdiff_t stride() const { return box_.width(); }

 private:
  Rect box_;
  std::vector<uint8_t> cells_;
};

}  // namespace slidemill::cpu
