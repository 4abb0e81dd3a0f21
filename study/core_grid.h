// Finds the grid of a tissue microarray in its mask of tissue. All is in the mask's pixels, and throws SlideError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/mask.h"
#include "objects/spatial_index.h"

namespace slidemill {

struct Core {
  Point place;      // its column and its row, from 0
  Location centre;  // That of a missing core is where it should be.
  double radius = 0;
  double area = 0;  // of its tissue; 0 if it is missing
  std::vector<Location> outline;
};

struct CoreGrid {
  Size size;                // in columns and rows
  std::vector<Core> cores;  // There is one for each place, row by row.
  double degrees = 0;       // by which it is turned clockwise
  std::vector<std::string> warnings;
};

// The grid may be turned by up to 20 degrees. `expected` tells an empty row from a gap between blocks, and a grid of
// another size is refused, since its names could be wrong.
CoreGrid FindCoreGrid(const Mask& tissue, std::optional<Size> expected);

// Rows have letters and columns numbers, from A1 at the top left. After Z comes AA.
std::string NameOfCore(Point place);
// It also reads "a-01".
std::optional<Point> PlaceOfCore(std::string_view name);

}  // namespace slidemill
