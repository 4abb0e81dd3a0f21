// Counts the points within a disc, in a time that grows with its rim and not with its area.
#pragma once

#include <span>
#include <vector>

#include "objects/spatial_index.h"

namespace slidemill {

// Any number of threads may count at once.
class DiscCounter {
 public:
  explicit DiscCounter(std::vector<Location> points);

  // A point at exactly `radius` is within it.
  size_t CountWithin(Location centre, double radius) const { return Count(points_, 0, centre, radius * radius); }

 private:
  struct Box {
    Location least;
    Location most;
  };

  void Split(std::span<Location> points, size_t node);
  size_t Count(std::span<const Location> points, size_t node, Location centre, double squared_radius) const;

  std::vector<Location> points_;  // Each node of a binary tree has a range of them, and its children a half each.
  std::vector<Box> boxes_;        // by node, as in a heap
};

}  // namespace slidemill
