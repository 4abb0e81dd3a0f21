#include "core/region_map.h"

#include <gtest/gtest.h>

#include <random>

namespace slidemill {
namespace {

TEST(RegionMap, FindsTheFirstOfManyBoxesThatHoldsAPoint) {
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
  for (int i = 0; i < 400 * 100; ++i) {
    const Point point{i % 400, i / 400};
    const auto first = std::ranges::find_if(boxes, [&](const Rect& box) { return box.Contains(point); });
    ASSERT_EQ(map.RegionAt({1.0 * point.x, 1.0 * point.y}).value_or(300), first - boxes.begin()) << i;
  }
}

}  // namespace
}  // namespace slidemill
