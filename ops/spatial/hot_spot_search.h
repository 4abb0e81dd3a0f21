// Finds the point around which the most points are positive. Of points that are equally good, the first wins.
#pragma once

#include <cstddef>

#include "objects/spatial_index.h"

namespace slidemill {

// Around a point lie the `count` nearest, itself among them. There must be so many. A point whose nearest lie to one
// side, with their mean over two thirds of the way to the farthest, wins only if all points are such.
size_t BestCentreByCount(const SpatialIndex& index, const std::vector<bool>& is_positive, size_t count);

// Around a point lie all that are within the radius. There must be a point.
size_t BestCentreByRadius(const SpatialIndex& index, const std::vector<bool>& is_positive, double radius);

}  // namespace slidemill
