#include "ops/spatial/hot_spot_search.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <span>

#include "core/parallel.h"

namespace slidemill {
namespace {

// Points that lie close together have most of their surroundings in common. So one search serves all of a cluster, and
// only the points in a ring around it are looked at for each.
struct Cluster {
  std::span<const uint32_t> members;
  Location centre;
  double radius;
};

double SquaredDistance(Location a, Location b) { return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y); }

Location Sum(Location a, Location b) { return {a.x + b.x, a.y + b.y}; }

void FormClusters(const std::vector<Location>& points, std::span<uint32_t> members, std::vector<Cluster>& clusters) {
  constexpr size_t kMostMembers = 24;
  constexpr double kForRounding = 1e-6;
  const auto [left, right] = std::ranges::minmax(members, {}, [&](uint32_t i) { return points[i].x; });
  const auto [top, bottom] = std::ranges::minmax(members, {}, [&](uint32_t i) { return points[i].y; });
  const double width = points[right].x - points[left].x;
  const double height = points[bottom].y - points[top].y;
  if (members.size() <= kMostMembers) {
    return clusters.push_back({members,
                               {points[left].x + width / 2, points[top].y + height / 2},
                               std::hypot(width, height) / 2 + kForRounding});
  }
  const auto axis = width > height ? &Location::x : &Location::y;
  const size_t half = members.size() / 2;
  std::ranges::nth_element(members, members.begin() + static_cast<ptrdiff_t>(half), {},
                           [&](uint32_t i) { return points[i].*axis; });
  FormClusters(points, members.first(half), clusters);
  FormClusters(points, members.subspan(half), clusters);
}

// What lies around a cluster: the points that surround every member, and a ring of those that may surround some.
struct Surroundings {
  Surroundings(const SpatialIndex& index, const std::vector<bool>& is_positive, Location centre, double inner,
               double outer) {
    index.FindWithin(centre, outer, ring);
    std::erase_if(ring, [&](const SpatialIndex::Match& match) {
      const bool is_sure = inner > 0 && match.squared_distance < inner * inner;
      sure += is_sure ? 1 : 0;
      if (is_sure) sum_of_sure = Sum(sum_of_sure, index.points()[match.point]);
      sure_positive += is_sure && is_positive[match.point] ? 1 : 0;
      positive_in_ring += !is_sure && is_positive[match.point] ? 1 : 0;
      return is_sure;
    });
  }

  std::vector<SpatialIndex::Match> ring;
  size_t sure = 0;
  Location sum_of_sure;
  size_t sure_positive = 0;
  size_t positive_in_ring = 0;
};

// Any thread may offer a point, and the order of the offers makes no difference.
class BestCentre {
 public:
  void Offer(uint32_t point, size_t positives, bool is_among_them = true) {
    const uint64_t key = KeyOf(point, positives, is_among_them);
    for (uint64_t seen = key_; key > seen && !key_.compare_exchange_weak(seen, key);) {
    }
  }
  bool CanBeBeatenBy(const Cluster& cluster, size_t positives) const {
    return KeyOf(std::ranges::min(cluster.members), positives, true) > key_;
  }
  size_t point() const { return ~static_cast<uint32_t>(key_); }

 private:
  static uint64_t KeyOf(uint32_t point, size_t positives, bool is_among_them) {
    return static_cast<uint64_t>(is_among_them) << 63 | positives << 32 | ~point;
  }

  std::atomic<uint64_t> key_ = 0;
};

size_t SearchClusters(const SpatialIndex& index, const std::function<void(const Cluster&, BestCentre&)>& try_cluster) {
  std::vector<uint32_t> members(index.points().size());
  std::iota(members.begin(), members.end(), 0);
  std::vector<Cluster> clusters;
  FormClusters(index.points(), members, clusters);
  BestCentre best;
  ParallelFor(static_cast<int>(clusters.size()), 16, [&](int first, int last) {
    for (int i = first; i < last; ++i) try_cluster(clusters[i], best);
  });
  return best.point();
}

}  // namespace

// The distance to the farthest of the nearest points changes no faster than the centre moves.
size_t BestCentreByCount(const SpatialIndex& index, const std::vector<bool>& is_positive, size_t count) {
  const std::vector<Location>& points = index.points();
  return SearchClusters(index, [&](const Cluster& cluster, BestCentre& best) {
    std::vector<SpatialIndex::Match> nearest;
    index.FindNearest(cluster.centre, count, nearest);
    const double reach = std::sqrt(nearest.back().squared_distance);
    Surroundings around(index, is_positive, cluster.centre, reach - 2 * cluster.radius, reach + 2 * cluster.radius);
    const size_t wanted = count - around.sure;
    for (const uint32_t member : cluster.members) {
      if (!best.CanBeBeatenBy(cluster, around.sure_positive + std::min(wanted, around.positive_in_ring))) return;
      for (SpatialIndex::Match& match : around.ring)
        match.squared_distance = SquaredDistance(points[match.point], points[member]);
      const auto end = around.ring.begin() + static_cast<ptrdiff_t>(wanted);
      std::ranges::nth_element(around.ring, end, {}, [](const SpatialIndex::Match& match) {
        return std::pair(match.squared_distance, match.point);
      });
      size_t positives = around.sure_positive;
      Location sum = around.sum_of_sure;
      double squared_radius = 0;
      for (const SpatialIndex::Match& match : std::span(around.ring).first(wanted)) {
        positives += is_positive[match.point] ? 1 : 0;
        sum = Sum(sum, points[match.point]);
        squared_radius = std::max(squared_radius, match.squared_distance);
      }
      const Location middle{sum.x / static_cast<double>(count), sum.y / static_cast<double>(count)};
      best.Offer(member, positives, 9 * SquaredDistance(middle, points[member]) <= 4 * squared_radius);
    }
  });
}

size_t BestCentreByRadius(const SpatialIndex& index, const std::vector<bool>& is_positive, double radius) {
  const std::vector<Location>& points = index.points();
  return SearchClusters(index, [&](const Cluster& cluster, BestCentre& best) {
    Surroundings around(index, is_positive, cluster.centre, radius - cluster.radius, radius + cluster.radius);
    if (!best.CanBeBeatenBy(cluster, around.sure_positive + around.positive_in_ring)) return;
    std::erase_if(around.ring, [&](const SpatialIndex::Match& match) { return !is_positive[match.point]; });
    for (const uint32_t member : cluster.members) {
      const auto is_within = [&](const SpatialIndex::Match& match) {
        return SquaredDistance(points[match.point], points[member]) <= radius * radius;
      };
      best.Offer(member, around.sure_positive + std::ranges::count_if(around.ring, is_within));
    }
  });
}

}  // namespace slidemill
