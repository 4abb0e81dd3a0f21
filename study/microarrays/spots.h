// Finds the round pieces of tissue on a microarray, whole or torn. All is in the pixels of its mask.
#pragma once

#include "core/mask.h"
#include "objects/spatial_index.h"

namespace slidemill {

struct Spot {
  Location centre;
  double cover = 0;  // the share of a usual core's disc that is its own tissue
  bool stands_free = false;
};

struct Spots {
  double radius = 0;  // of a usual core
  std::vector<Spot> list;
  bool has_large_tissue = false;  // which is left out
};

// Throws SlideError if there are too few for a grid.
Spots FindSpots(const Mask& stained);

}  // namespace slidemill
