// Gives points their places in a grid that may be turned, sheared and bent.
#pragma once

#include <cmath>
#include <map>
#include <optional>

#include "core/geometry.h"
#include "objects/spatial_index.h"

namespace slidemill {

// The lattice grows from neighbour to neighbour, and the surest place is always taken next. A place is a column and a
// row.
class Lattice {
 public:
  // There are at least two points. Throws SlideError if they show no two directions.
  explicit Lattice(const std::vector<Location>& points);

  // A point has none if another has taken it, or if it lies between two.
  const std::vector<std::optional<Point>>& places() const { return places_; }

  // Positions and places are converted by the points nearby, without `left_out`. A place need not be whole.
  Location PlaceAt(Location position, size_t left_out = SIZE_MAX) const;
  Location PositionOf(Point place) const;

  double degrees() const;  // by which the rows are turned clockwise

 private:
  // The weighted sum of how far points lie from their places in the straight grid.
  struct Drift {
    Location sums;
    Location weights;

    void Add(Location at, Location other, Point place_of_other);
    Location PlaceOf(Location at) const { return {at.x - sums.x / weights.x, at.y - sums.y / weights.y}; }
  };

  void FindSteps(const std::vector<Location>& points);
  Location Straightened(Location position) const;
  size_t MostRegularPoint() const;
  void Grow();

  Location across_;  // from one column to the next
  Location down_;
  std::vector<Location> straight_;  // the points, in those steps
  std::vector<std::optional<Point>> places_;
};

inline Point NearestPlace(Location place) {
  return {static_cast<int>(std::lround(place.x)), static_cast<int>(std::lround(place.y))};
}

// How far a place is from being whole, up to 0.5.
inline double Misfit(Location place) {
  return std::max(std::abs(std::remainder(place.x, 1)), std::abs(std::remainder(place.y, 1)));
}

}  // namespace slidemill
