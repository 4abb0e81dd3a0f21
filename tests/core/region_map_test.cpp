#include "core/region_map.h"

#include <gtest/gtest.h>

#include <random>

namespace slidemill {
namespace {

TEST(RegionMap, GivesAPointToTheFirstBoxOrToOneInsideThat) {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  std::vector<Rect> boxes;
  std::vector<Region> regions;
  for (int i = 0; i < 300; ++i) {
    const Rect box = Rect::At({below(400) - 10, below(100)}, {1 + below(i % 50 == 49 ? 300 : 12), 1 + below(20)});
    const auto corner = [](int x, int y) { return Level0Position{1.0 * x, 1.0 * y}; };
    const Region::Ring ring{corner(box.x0, box.y0), corner(box.x1, box.y0), corner(box.x1, box.y1),
                            corner(box.x0, box.y1)};
    boxes.push_back(box);
    regions.push_back({.polygons = {Region::Polygon{ring}}});
  }
  const RegionMap map(regions, {400, 100});
  for (Rect& box : boxes) box = box.Intersection({0, 0, 400, 100});
  int nested = 0;
  for (int i = 0; i < 400 * 100; ++i) {
    const Point point{i % 400, i / 400};
    const auto holds = [&](const Rect& box) { return box.Contains(point); };
    const auto first = std::ranges::find_if(boxes, holds);
    const std::optional<int> found = map.RegionAt({1.0 * point.x, 1.0 * point.y});
    ASSERT_EQ(found.has_value(), first != boxes.end()) << i;
    if (!found) continue;
    const Rect winner = boxes[*found];
    ASSERT_TRUE(holds(winner) && first->Union(winner) == *first) << i;
    for (const Rect& other : boxes) ASSERT_FALSE(holds(other) && other != winner && winner.Union(other) == winner) << i;
    nested += winner != *first ? 1 : 0;
  }
  EXPECT_GT(nested, 100);
}

}  // namespace
}  // namespace slidemill
