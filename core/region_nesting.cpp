// The part of RegionMap that finds which regions lie wholly inside others.
#include <cmath>
#include <numeric>
#include <set>

#include "core/region_map.h"

namespace slidemill {
namespace {

using Stretches = std::vector<RegionMap::Stretch>;

constexpr double kTolerance = 0.5;  // in pixels, for outlines that run together and were rounded apart
constexpr size_t kDeepest = 256;    // so that a heap of copies does not cost its square

// Between two corners all edges are straight, so only the rows of pixels next to a corner can tell anything new.
std::vector<double> RowsNearCorners(const std::vector<Region>& regions, int height) {
  std::vector<bool> is_near(height);
  for (const Region& region : regions) {
    ForEachCorner(region, [&](Level0Position corner) {
      for (const double y : {corner.y - 1, corner.y, corner.y + 1}) {
        is_near[static_cast<size_t>(std::clamp<double>(y, 0, height - 1))] = true;
      }
    });
  }
  std::vector<double> middles;
  for (int row = 0; row < height; ++row) {
    if (is_near[row]) middles.push_back(row + 0.5);
  }
  return middles;
}

bool Covers(const Stretches& outer, const Stretches& inner) {
  return std::ranges::all_of(inner, [&](const RegionMap::Stretch& part) {
    const auto around = std::ranges::lower_bound(outer, part.x1 - kTolerance, {}, &RegionMap::Stretch::x1);
    return around != outer.end() && around->x0 <= part.x0 + kTolerance;
  });
}

}  // namespace

// Each region's stretches as if there were no other region, from left to right and as long as they can be.
std::map<int, Stretches> RegionMap::StretchesByRegion(double y) const {
  struct Open {
    int polygons = 0;
    int cut_outs = 0;
    double since = 0;
  };
  std::map<int, Stretches> stretches;
  std::map<int, Open> open;  // by region
  std::set<int> inside;
  for (const auto& [x, polygon] : CrossingsAt(y)) {
    const Owner& owner = owners_[polygon];
    Open& now = open[owner.region];
    if (now.polygons > 0 && now.cut_outs == 0 && x > now.since) {
      Stretches& own = stretches[owner.region];
      if (own.empty() || own.back().x1 < now.since) own.push_back({now.since, x, owner.region});
      own.back().x1 = x;
    }
    const bool enters = inside.erase(polygon) == 0;
    if (enters) inside.insert(polygon);
    (owner.is_cut_out ? now.cut_outs : now.polygons) += enters ? 1 : -1;
    now.since = x;
  }
  return stretches;
}

// A region gets the list of those that hold it, itself among them, by their places in `order`. It comes before another
// if it has the earliest place that only one of the two lists has. So it wins over its holders, and over just those
// others that one of them or it would have won over anyway.
std::vector<int> RegionMap::InnerFirst(const std::vector<Region>& regions, std::vector<int> order) const {
  if (regions.size() < 2) return order;
  std::vector<int> place(order.size());
  for (int i = 0; i < std::ssize(order); ++i) place[order[i]] = i;

  std::vector<std::vector<int>> holders(regions.size());
  for (const double y : RowsNearCorners(regions, slide_.height)) {
    const std::map<int, Stretches> row = StretchesByRegion(y);
    for (const auto& [region, own] : row) {
      const Stretches& inner = own;
      std::vector<int>& places = holders[region];
      if (places.empty()) {
        const auto longest = std::ranges::max_element(own, {}, [](const Stretch& one) { return one.x1 - one.x0; });
        for (const int polygon : PolygonsAt({std::midpoint(longest->x0, longest->x1), y})) {
          if (places.size() < kDeepest) places.push_back(place[owners_[polygon].region]);
        }
        places.push_back(place[region]);
      }
      std::erase_if(places, [&](int other) {
        const auto outer = row.find(order[other]);
        return outer == row.end() || !Covers(outer->second, inner);
      });
    }
  }

  for (size_t region = 0; region < holders.size(); ++region) {
    std::set<int> places(holders[region].begin(), holders[region].end());
    places.insert({place[region], INT32_MAX});
    holders[region].assign(places.begin(), places.end());
  }
  std::ranges::stable_sort(order, [&](int a, int b) { return holders[a] < holders[b]; });
  return order;
}

}  // namespace slidemill
