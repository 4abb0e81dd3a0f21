// Where on a slide objects are looked for.
#pragma once

#include "core/mask.h"

namespace slidemill {

// A coarse mask laid over the analysis image. Its functions take analysis pixels.
struct TissueMask {
  Mask cells;
  double cell_width = 1;  // in analysis pixels
  double cell_height = 1;

  static TissueMask Everywhere(Size image) {
    TissueMask all{Mask({1, 1}), 1.0 * image.width, 1.0 * image.height};
    all.cells.Set(0, 0);
    return all;
  }

  // The same cells, over pixels that are so many times as fine.
  TissueMask Scaled(double factor) const { return {cells.Share(), cell_width * factor, cell_height * factor}; }

  Point CellAt(Point pixel) const {
    return {std::min(static_cast<int>((pixel.x + 0.5) / cell_width), cells.width() - 1),
            std::min(static_cast<int>((pixel.y + 0.5) / cell_height), cells.height() - 1)};
  }

  bool Contains(Point pixel) const {
    const Point cell = CellAt(pixel);
    return cells(cell.x, cell.y);
  }

  // Whether any pixel of `area` is contained.
  bool Touches(const Rect& area) const {
    const Point first = CellAt(area.origin());
    const Point last = CellAt({area.x1 - 1, area.y1 - 1});
    return cells.AnyIn({first.x, first.y, last.x + 1, last.y + 1});
  }
};

}  // namespace slidemill
