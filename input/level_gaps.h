// The tiles that a pyramid lacks. At level 0 such a tile is glass, but higher up it may hide tissue.
#pragma once

#include "input/slide.h"

namespace slidemill {

class LevelGaps {
 public:
  enum class State : uint8_t {
    kStored,
    kEmpty,    // and so is all that lies under it
    kRedrawn,  // it is missing over pixels, or was made from a tile that is
  };

  // From level 0 up. `missing` are the cells of the grid for which the file has no bytes.
  void AddLevel(const Grid& grid, const std::vector<Rect>& missing);

  State StateOf(int level, Point pixel) const { return levels_[level].states[levels_[level].IndexAt(pixel)]; }
  bool HidesPixels() const;

 private:
  struct Level {
    Grid grid;
    std::vector<State> states;

    int IndexAt(Point pixel) const { return pixel.y / grid.cell.height * grid.columns() + pixel.x / grid.cell.width; }
  };

  std::vector<Level> levels_;
};

// Fills the top left of `out` with `area` of that level, from the pixels of the one below. Throws SlideError.
void RedrawFromBelow(const Slide& slide, int level, const Rect& area, Rgb& out);

}  // namespace slidemill
