#include "objects/spatial_index.h"

#include <algorithm>
#include <limits>
#include <nanoflann.hpp>

namespace slidemill {
namespace {

using Match = SpatialIndex::Match;

// nanoflann passes over points that are as far as the bound, and sums its own bounds with rounding errors.
double WidenedBound(double squared_distance) { return squared_distance * (1 + 1e-9) + 1e-9; }

// The two adaptors, and PointCloud, have the members that nanoflann calls.

struct MatchesWithin {
  static bool full() { return true; }
  static void sort() {}
  double worstDist() const { return WidenedBound(squared_radius); }
  bool addPoint(double squared_distance, uint32_t point) {
    if (squared_distance <= squared_radius) found.push_back({point, squared_distance});
    return found.size() < most;
  }

  double squared_radius;
  size_t most;
  std::vector<Match>& found;
};

bool IsNearer(const Match& a, const Match& b) {
  return std::pair(a.squared_distance, a.point) < std::pair(b.squared_distance, b.point);
}

// `found` is a heap, with the farthest in front.
struct NearestMatches {
  static void sort() {}
  bool full() const { return found.size() == count; }
  double worstDist() const {
    return full() ? WidenedBound(found.front().squared_distance) : std::numeric_limits<double>::max();
  }
  bool addPoint(double squared_distance, uint32_t point) {
    const Match match{point, squared_distance};
    if (full()) {
      if (!IsNearer(match, found.front())) return true;
      std::ranges::pop_heap(found, IsNearer);
      found.pop_back();
    }
    found.push_back(match);
    std::ranges::push_heap(found, IsNearer);
    return true;
  }

  size_t count;
  std::vector<Match>& found;
};

}  // namespace

struct SpatialIndex::Tree {
  struct PointCloud {
    size_t kdtree_get_point_count() const { return points.size(); }
    double kdtree_get_pt(size_t index, size_t axis) const { return axis == 0 ? points[index].x : points[index].y; }
    template <class Box>
    bool kdtree_get_bbox(Box& /*box*/) const {
      return false;
    }

    std::vector<Location> points;
  };

  static constexpr size_t kPointsPerLeaf = 24;

  explicit Tree(std::vector<Location> points) : cloud{std::move(points)}, search(2, cloud, {kPointsPerLeaf}) {}

  template <class Matches>
  void Find(Location centre, Matches matches) const {
    matches.found.clear();
    const std::array<double, 2> query{centre.x, centre.y};
    search.findNeighbors(matches, query.data(), {});
  }

  PointCloud cloud;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, PointCloud>, PointCloud, 2, uint32_t> search;
};

SpatialIndex::SpatialIndex(std::vector<Location> points) : tree_(std::make_unique<Tree>(std::move(points))) {}
SpatialIndex::SpatialIndex(SpatialIndex&&) noexcept = default;
SpatialIndex& SpatialIndex::operator=(SpatialIndex&&) noexcept = default;
SpatialIndex::~SpatialIndex() = default;

const std::vector<Location>& SpatialIndex::points() const { return tree_->cloud.points; }

void SpatialIndex::FindWithin(Location centre, double radius, std::vector<Match>& found, size_t most) const {
  tree_->Find(centre, MatchesWithin{radius * radius, most, found});
}

void SpatialIndex::FindNearest(Location centre, size_t count, std::vector<Match>& found) const {
  tree_->Find(centre, NearestMatches{count, found});
  std::ranges::sort_heap(found, IsNearer);
}

}  // namespace slidemill
