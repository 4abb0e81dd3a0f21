// Work on polygons, through GEOS, which stays behind this header. It throws SlideError.
#pragma once

#include "core/region_map.h"

namespace slidemill {

// What any of the regions covers. Where they overlap or touch, the result has no edge.
std::vector<Region::Polygon> UnionOf(const std::vector<const Region*>& regions);

// The part of the polygons that lies in the area.
std::vector<Region::Polygon> ClipTo(const Rect& area, const std::vector<Region::Polygon>& polygons);

}  // namespace slidemill
