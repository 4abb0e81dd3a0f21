// How far a position is from the outline of some polygons. Everything is in level-0 pixels.
#pragma once

#include "core/region_map.h"

namespace slidemill {

// Any number of threads may ask at once.
class OutlineDistance {
 public:
  // The polygons must not overlap.
  OutlineDistance(const std::vector<Region::Polygon>& polygons, Size slide);

  // The distance is negative inside, and NaN if there are no polygons.
  double At(Level0Position point) const;

 private:
  struct Segment {
    Level0Position from;
    Level0Position to;
  };
  struct Box {
    Level0Position least;
    Level0Position most;
  };

  // The boxes form a binary tree, in which each node halves its parent's segments.
  void Build(size_t node, std::span<Segment> segments);
  void Search(size_t node, std::span<const Segment> segments, Level0Position point, double& least_squared) const;
  double SquaredDistanceToBox(size_t node, Level0Position point) const;

  RegionMap inside_;
  std::vector<Segment> segments_;
  std::vector<Box> boxes_;
};

}  // namespace slidemill
