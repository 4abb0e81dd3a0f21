// The part of a window that is worth a dear operation: cells of a grid that is fixed to the slide, on tissue or near
// it.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// The areas are relative to the window.
class TissueCells {
 public:
  explicit TissueCells(const Frame& frame);

  // Rectangles that cover all the other cells.
  std::vector<Rect> GlassAreas() const;
  // Rectangles that cover the cells, and some glass. They are few, since each must be computed with a rim of `reach`.
  std::vector<Rect> Cover(int reach) const;

 private:
  Rect AreaOf(const Rect& cells) const;
  Rect BoundsWithin(const Rect& cells) const;
  void Cover(const Rect& cells, int reach, std::vector<Rect>& areas) const;

  Size window_;
  Rect grid_;  // the area of all cells
  Mask is_near_tissue_;
};

}  // namespace slidemill
