#include "objects/disc_counter.h"

#include <algorithm>
#include <array>

namespace slidemill {
namespace {

constexpr size_t kLargestLeaf = 16;

double SumOfSquares(double a, double b) { return a * a + b * b; }

}  // namespace

DiscCounter::DiscCounter(std::vector<Location> points) : points_(std::move(points)) { Split(points_, 0); }

void DiscCounter::Split(std::span<Location> points, size_t node) {
  if (points.size() <= kLargestLeaf) return;
  const auto [left, right] = std::ranges::minmax(points, {}, &Location::x);
  const auto [top, bottom] = std::ranges::minmax(points, {}, &Location::y);
  boxes_.resize(std::max(boxes_.size(), node + 1));
  boxes_[node] = {{left.x, top.y}, {right.x, bottom.y}};
  const size_t half = points.size() / 2;
  std::ranges::nth_element(points, points.begin() + static_cast<ptrdiff_t>(half), {},
                           right.x - left.x > bottom.y - top.y ? &Location::x : &Location::y);
  Split(points.first(half), 2 * node + 1);
  Split(points.subspan(half), 2 * node + 2);
}

size_t DiscCounter::Count(std::span<const Location> points, size_t node, Location centre, double squared_radius) const {
  const auto is_within = [&](Location point) {
    return SumOfSquares(point.x - centre.x, point.y - centre.y) <= squared_radius;
  };
  if (points.size() <= kLargestLeaf) return std::ranges::count_if(points, is_within);
  const auto [least, most] = boxes_[node];
  if (!is_within({std::clamp(centre.x, least.x, most.x), std::clamp(centre.y, least.y, most.y)})) return 0;
  if (std::ranges::all_of(std::array{least, most, Location{least.x, most.y}, Location{most.x, least.y}}, is_within))
    return points.size();
  const size_t half = points.size() / 2;
  return Count(points.first(half), 2 * node + 1, centre, squared_radius) +
         Count(points.subspan(half), 2 * node + 2, centre, squared_radius);
}

}  // namespace slidemill
