// Outlines as well-known binary, in pixels of level 0.
#pragma once

#include <string>
#include <string_view>

#include "core/region_map.h"
#include "objects/outline.h"

namespace slidemill {

// The outline is a Polygon or a MultiPolygon, in little-endian order.
void AppendWkb(const Outline& outline, const Scale& scale, std::string& bytes);

// Returns false for anything that AppendWkb does not write.
bool ParseWkb(std::string_view bytes, const Scale& scale, Outline& outline);

// The polygons in another tool's geometry, of either byte order and any dimensions. Points and lines give none. Throws
// SlideError.
std::vector<Region::Polygon> PolygonsInWkb(std::string_view bytes);

}  // namespace slidemill
