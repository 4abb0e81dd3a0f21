// Finds the grid of a tissue microarray in its mask of tissue. All is in the mask's pixels.
#pragma once

#include <optional>
#include <string>

#include "core/image.h"
#include "core/mask.h"
#include "objects/spatial_index.h"

namespace slidemill {

struct Core {
  enum class Kind : uint8_t { kInGrid, kControl, kUnplaced };

  Kind kind = Kind::kInGrid;
  Point place;      // its column and its row, from 0
  Location centre;  // The centre of a missing core is where it should be.
  double radius = 0;
  double area = 0;  // of its tissue; 0 if it is missing
  std::vector<Location> outline;
};

struct CoreGrid {
  Size size;                // in columns and rows
  std::vector<Core> cores;  // one for each place, row by row, and then the others
  double degrees = 0;       // by which it is turned clockwise
  std::vector<std::string> warnings;

  const Core& At(Point place) const { return cores[place.y * size.width + place.x]; }
};

// In brightfield, a picture of the same size shows the palest cores. Throws SlideError.
CoreGrid FindCoreGrid(Mask tissue, const Gray8* brightfield);

}  // namespace slidemill
