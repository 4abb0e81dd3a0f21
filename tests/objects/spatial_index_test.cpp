#include "objects/spatial_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace slidemill::test {
namespace {

// Points on a coarse grid have many equal distances, and some lie on each other.
TEST(SpatialIndex, AgreesWithASearchThroughAllPointsAndBreaksTiesByRow) {
  std::mt19937 random(1);
  std::vector<Location> points(300);
  for (Location& point : points)
    point = {0.25 * static_cast<double>(random() % 30), 0.25 * static_cast<double>(random() % 30)};
  const SpatialIndex index(points);
  std::vector<SpatialIndex::Match> found;
  for (const Location centre : points) {
    std::vector<std::pair<double, uint32_t>> all;
    for (uint32_t row = 0; row < points.size(); ++row) {
      const double dx = points[row].x - centre.x;
      const double dy = points[row].y - centre.y;
      all.emplace_back(dx * dx + dy * dy, row);
    }
    std::ranges::sort(all);
    index.FindNearest(centre, 7, found);
    ASSERT_EQ(found.size(), 7U);
    for (size_t i = 0; i < found.size(); ++i) ASSERT_EQ(found[i].point, all[i].second);
    index.FindWithin(centre, 1.25, found);
    ASSERT_EQ(std::ssize(found), std::ranges::count_if(all, [](const auto& one) { return one.first <= 1.25 * 1.25; }));
  }
  SpatialIndex(std::vector<Location>()).FindNearest({}, 3, found);
  EXPECT_TRUE(found.empty());
}

}  // namespace
}  // namespace slidemill::test
