#include "objects/outline_distance.h"

#include <cmath>

namespace slidemill {
namespace {

constexpr size_t kSegmentsPerLeaf = 4;

double SquaredDistanceToSegment(Level0Position point, Level0Position from, Level0Position to) {
  const Level0Position along{to.x - from.x, to.y - from.y};
  const Level0Position offset{point.x - from.x, point.y - from.y};
  const double share =
      std::clamp((offset.x * along.x + offset.y * along.y) / (along.x * along.x + along.y * along.y), 0.0, 1.0);
  const Level0Position gap{offset.x - share * along.x, offset.y - share * along.y};
  return gap.x * gap.x + gap.y * gap.y;
}

}  // namespace

OutlineDistance::OutlineDistance(const std::vector<Region::Polygon>& polygons, Size slide)
    : inside_({Region{.polygons = polygons}}, slide) {
  for (const Region::Polygon& polygon : polygons) {
    for (const Region::Ring& ring : polygon) {
      for (size_t i = 0; i < ring.size(); ++i) {
        const Segment segment{ring[i], ring[(i + 1) % ring.size()]};
        if (segment.from.x != segment.to.x || segment.from.y != segment.to.y) segments_.push_back(segment);
      }
    }
  }
  Build(0, segments_);
}

void OutlineDistance::Build(size_t node, std::span<Segment> segments) {
  Box box{{HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
  for (const auto& [from, to] : segments) {
    box = {{std::min({box.least.x, from.x, to.x}), std::min({box.least.y, from.y, to.y})},
           {std::max({box.most.x, from.x, to.x}), std::max({box.most.y, from.y, to.y})}};
  }
  boxes_.resize(std::max(boxes_.size(), node + 1));
  boxes_[node] = box;
  if (segments.size() <= kSegmentsPerLeaf) return;
  const auto axis = box.most.x - box.least.x > box.most.y - box.least.y ? &Level0Position::x : &Level0Position::y;
  const size_t half = segments.size() / 2;
  std::ranges::nth_element(segments, segments.begin() + static_cast<ptrdiff_t>(half), {},
                           [axis](const Segment& one) { return one.from.*axis + one.to.*axis; });
  Build(2 * node + 1, segments.first(half));
  Build(2 * node + 2, segments.subspan(half));
}

double OutlineDistance::SquaredDistanceToBox(size_t node, Level0Position point) const {
  const auto& [least, most] = boxes_[node];
  const double dx = point.x - std::clamp(point.x, least.x, most.x);
  const double dy = point.y - std::clamp(point.y, least.y, most.y);
  return dx * dx + dy * dy;
}

void OutlineDistance::Search(size_t node, std::span<const Segment> segments, Level0Position point,
                             double& least_squared) const {
  if (segments.size() <= kSegmentsPerLeaf) {
    for (const auto& [from, to] : segments)
      least_squared = std::min(least_squared, SquaredDistanceToSegment(point, from, to));
    return;
  }
  const std::array halves{segments.first(segments.size() / 2), segments.subspan(segments.size() / 2)};
  const std::array bounds{SquaredDistanceToBox(2 * node + 1, point), SquaredDistanceToBox(2 * node + 2, point)};
  const size_t nearer = bounds[1] < bounds[0] ? 1 : 0;
  for (const size_t half : {nearer, 1 - nearer}) {
    if (bounds[half] < least_squared) Search(2 * node + 1 + half, halves[half], point, least_squared);
  }
}

double OutlineDistance::At(Level0Position point) const {
  if (segments_.empty()) return NAN;
  double least_squared = HUGE_VAL;
  Search(0, segments_, point, least_squared);
  return inside_.RegionAt(point) ? -std::sqrt(least_squared) : std::sqrt(least_squared);
}

}  // namespace slidemill
