// Work on polygons, through GEOS, which stays behind this header. It throws SlideError.
#pragma once

#include "core/region_map.h"

namespace slidemill {

// What any of the regions covers. Where they overlap or touch, the result has no edge.
std::vector<Region::Polygon> UnionOf(const std::vector<const Region*>& regions);

}  // namespace slidemill
