// hotspot.png and hotspot.geojson
#pragma once

#include "ops/operation.h"

namespace slidemill {

inline constexpr std::string_view kHotSpotPictureName = "hotspot.png";
inline constexpr std::string_view kHotSpotOutlineName = "hotspot.geojson";

// The spot on the slide's thumbnail, and beside that its objects, with the positive ones in red.
Rgb DrawHotSpot(const HotSpot& spot, const Rgb& thumbnail, const Scale& scale);

// An annotation for QuPath.
std::string HotSpotAsGeoJson(const HotSpot& spot, Point bounds_origin);

}  // namespace slidemill
