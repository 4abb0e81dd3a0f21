// The part of RegionMap that finds which regions lie wholly inside others.
#include <cmath>
#include <numeric>
#include <set>

#include "core/region_map.h"

namespace slidemill {
namespace {

using Stretches = std::span<const RegionMap::Stretch>;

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

bool Covers(Stretches outer, Stretches inner) {
  return std::ranges::all_of(inner, [&](const RegionMap::Stretch& part) {
    const auto around = std::ranges::lower_bound(outer, part.x1 - kTolerance, {}, &RegionMap::Stretch::x1);
    return around != outer.end() && around->x0 <= part.x0 + kTolerance;
  });
}

// Where a row enters or leaves one of a region's polygons.
struct Step {
  double x;
  int polygons;  // what it adds to the number that the row is in
  int cut_outs;
};

void AppendStretches(int region, std::vector<Step>& steps, std::vector<RegionMap::Stretch>& stretches) {
  std::ranges::sort(steps, {}, &Step::x);
  Step now{};
  for (const Step& step : steps) {
    if (now.polygons > 0 && now.cut_outs == 0 && step.x > now.x) {
      const bool goes_on = !stretches.empty() && stretches.back().region == region && stretches.back().x1 == now.x;
      if (!goes_on) stretches.push_back({now.x, step.x, region});
      stretches.back().x1 = step.x;
    }
    now = {step.x, now.polygons + step.polygons, now.cut_outs + step.cut_outs};
  }
}

}  // namespace

// Each region's stretches as if there were no other region, from left to right and as long as they can be. The regions
// follow each other as their polygons do.
std::vector<RegionMap::Stretch> RegionMap::StretchesByRegion(double y) const {
  std::vector<Stretch> stretches;
  std::vector<Step> steps;  // of one region
  std::vector<std::pair<double, int>> crossings = CrossingsAt(y);
  for (auto first = crossings.begin(); first != crossings.end();) {
    const int polygon = first->second;
    const auto last = std::find_if(first, crossings.end(), [&](const auto& one) { return one.second != polygon; });
    std::sort(first, last);
    const Owner& owner = owners_[polygon];
    for (int sign = 1; first != last; ++first, sign = -sign) {
      steps.push_back(owner.is_cut_out ? Step{first->first, 0, sign} : Step{first->first, sign, 0});
    }
    if (last == crossings.end() || owners_[last->second].region != owner.region) {
      AppendStretches(owner.region, steps, stretches);
      steps.clear();
    }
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
    const std::vector<Stretch> row = StretchesByRegion(y);
    const auto stretches_of = [&](int some_place) -> Stretches {
      return std::ranges::equal_range(row, some_place, {}, [&](const Stretch& one) { return place[one.region]; });
    };
    for (auto first = row.begin(); first != row.end();) {
      const int region = first->region;
      const Stretches own(first, std::find_if(first, row.end(), [&](Stretch one) { return one.region != region; }));
      first += std::ssize(own);
      std::vector<int>& places = holders[region];
      if (places.empty()) {
        const auto longest = std::ranges::max_element(own, {}, [](const Stretch& one) { return one.x1 - one.x0; });
        for (const int polygon : PolygonsAt({std::midpoint(longest->x0, longest->x1), y})) {
          if (places.size() < kDeepest) places.push_back(place[owners_[polygon].region]);
        }
        places.push_back(place[region]);
      }
      std::erase_if(places, [&](int other) { return other != place[region] && !Covers(stretches_of(other), own); });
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
