// The part of a window that is worth a dear operation: cells of a grid that is fixed to the slide, on tissue or near
// it. The rim within `reach` of an edge that cuts the slide is left out, since it only serves as context.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// The areas are relative to the window.
class TissueCells {
 public:
  TissueCells(const Frame& frame, int reach);

  // Rectangles that cover the rim and all the other cells.
  std::vector<Rect> UnwantedAreas() const;
  // Rectangles that cover the cells, and some glass. They are few, since each must be computed with its context.
  std::vector<Rect> Cover() const;

 private:
  Rect AreaOf(const Rect& cells) const;
  Rect BoundsWithin(const Rect& cells) const;
  void Cover(const Rect& cells, std::vector<Rect>& areas) const;

  Size window_;
  int reach_;
  Rect inside_rim_;
  Rect grid_;  // the area of all cells
  Mask is_near_tissue_;
};

}  // namespace slidemill
