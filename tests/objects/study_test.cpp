// The searches and the sums behind a study's steps, against their definitions.
#include <cmath>
#include <numeric>
#include <random>

#include "objects/condition.h"
#include "ops/spatial/hot_spot_search.h"
#include "study/summarize/sample.h"
#include "tests/support/errors.h"

namespace slidemill::test {
namespace {

// Points on a coarse grid have many equal distances, and some lie on each other.
TEST(HotSpots, AreThoseOfAnExhaustiveSearch) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 12; ++trial) {
    std::vector<Location> points(1 + random() % 260);
    std::vector<bool> is_positive;
    for (Location& point : points) {
      point = {static_cast<double>(random() % 40), static_cast<double>(random() % (1 + 4 * trial))};
      is_positive.push_back(random() % 11 < static_cast<unsigned>(trial));
    }
    const size_t count = 1 + random() % points.size();
    const auto radius = static_cast<double>(random() % 30);
    std::vector<int> by_count;
    std::vector<int> by_radius;
    for (const Location centre : points) {
      std::vector<std::pair<double, size_t>> all;
      for (const auto [x, y] : points)
        all.emplace_back((x - centre.x) * (x - centre.x) + (y - centre.y) * (y - centre.y), all.size());
      std::ranges::sort(all);
      by_count.push_back(0);
      by_radius.push_back(0);
      for (size_t i = 0; i < all.size(); ++i) {
        by_count.back() += is_positive[all[i].second] && i < count ? 1 : 0;
        by_radius.back() += is_positive[all[i].second] && all[i].first <= radius * radius ? 1 : 0;
      }
    }
    const SpatialIndex index(points);
    EXPECT_EQ(BestCentreByCount(index, is_positive, count), std::ranges::max_element(by_count) - by_count.begin());
    EXPECT_EQ(BestCentreByRadius(index, is_positive, radius), std::ranges::max_element(by_radius) - by_radius.begin());
  }
}

TEST(Condition, IsOpenOnlyWhereAnUndefinedValueMatters) {
  Schema schema;
  schema.fields.push_back({"a b"});
  const Batch batch{{{1}, {2}, {3}, {kUndefined}}, {Shape()}};
  const auto truth = [&](std::string_view text) { return Condition(text, schema, true).At(batch, 0); };
  EXPECT_EQ(truth("`a b` > 1 OR x = 2"), 1);
  EXPECT_EQ(truth("`a b` > 1 && x == 3"), 0);
  EXPECT_EQ(truth("x - y - 1 == -2 and x + y * 2 == 8 and not not y not in (1, 2)"), 1);
  for (const char* open : {"not `a b` > 1", "`a b` != 1 and x < 3", "x / 0 > 1", "band_Tumor == ‘near’"})
    EXPECT_TRUE(std::isnan(truth(open))) << open;
  EXPECT_THAT(MessageOf([&] { truth(std::string(900, '(')); }), testing::HasSubstr("nested more than"));
  EXPECT_THAT(MessageOf([&] { truth("x > 1 y"); }), testing::HasSubstr("at character 7"));
}

TEST(Sample, HasExactPercentilesWhenItHasSortedManyTimes) {
  constexpr int kValues = 100'001;
  Sample sample;
  for (int i = 0; i < 3 * kValues; ++i) sample.Add(static_cast<double>(i * int64_t{7919} % kValues));
  const auto [mean, deviation, median, p10, p25, p75, p90] = sample.Describe();
  EXPECT_EQ(std::tuple(mean, median, p10, p25, p75, p90), std::tuple(50000, 50000, 10000, 25000, 75000, 90000));
  EXPECT_NEAR(deviation, kValues / std::sqrt(12), 0.1);
}

}  // namespace
}  // namespace slidemill::test
