// Finds the objects near a position. nanoflann stays behind this header.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace slidemill {

// A position in any one unit of length.
struct Location {
  double x = 0;
  double y = 0;
};

// Any number of threads may search at once. Points are known by their index in the list that it was given.
class SpatialIndex {
 public:
  struct Match {
    uint32_t point;
    double squared_distance;
  };

  explicit SpatialIndex(std::vector<Location> points);
  SpatialIndex(SpatialIndex&&) noexcept;
  SpatialIndex& operator=(SpatialIndex&&) noexcept;
  ~SpatialIndex();

  const std::vector<Location>& points() const;

  // Each replaces what `found` holds. A point at exactly `radius` is within it, and they come in no order.
  // The search ends once it has so many.
  void FindWithin(Location centre, double radius, std::vector<Match>& found, size_t most = SIZE_MAX) const;
  // The nearest comes first. Of points that are equally far, the one with the lower index is the nearer.
  void FindNearest(Location centre, size_t count, std::vector<Match>& found) const;

 private:
  struct Tree;

  std::unique_ptr<Tree> tree_;
};

}  // namespace slidemill
