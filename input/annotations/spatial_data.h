// Where a store of SpatialData puts its shapes. It throws SlideError.
#pragma once

#include <array>

#include "core/file.h"
#include "core/units.h"

namespace slidemill {

struct Affine {
  std::array<double, 3> x{1, 0, 0};  // The new x is so much of x, so much of y, and the last.
  std::array<double, 3> y{0, 1, 0};

  Level0Position Apply(Level0Position p) const {
    return {x[0] * p.x + x[1] * p.y + x[2], y[0] * p.x + y[1] * p.y + y[2]};
  }
};

// From the units of a file of shapes to the store's global ones, which are taken for the pixels of its image. It
// changes nothing for a file that is not in such a store.
Affine TransformOfShapes(const Path& parquet);

}  // namespace slidemill
