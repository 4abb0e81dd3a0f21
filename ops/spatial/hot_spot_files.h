// hotspot.png and hotspot.geojson
#pragma once

#include "ops/operation.h"

namespace slidemill {

// A disc in level-0 pixels, and the objects in it.
struct HotSpot {
  struct Member {
    Location at;
    bool is_positive;
  };

  Location centre;
  double radius = 0;
  std::vector<Member> members;
};

// The spot on the slide's thumbnail, and beside that its objects, with the positive ones in red.
Rgb DrawHotSpot(const HotSpot& spot, const Rgb& thumbnail, const Scale& scale);

// An annotation for QuPath.
std::string HotSpotAsGeoJson(const HotSpot& spot, Point bounds_origin);

}  // namespace slidemill
