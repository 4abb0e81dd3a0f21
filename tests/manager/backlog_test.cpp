#include "manager/backlog.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

namespace slidemill::test {
namespace {

TEST(Backlog, GivesEveryTaskOnceAndOneThatIsPutBackFirst) {
  std::mt19937 random(7);
  for (int count = 1; count < 60; ++count) {
    std::vector<int> indices(count);
    std::iota(indices.begin(), indices.end(), 100);
    Backlog backlog(indices, static_cast<int>(random() % (count + 1)));
    const auto take = [&] { return backlog.Take(static_cast<int>(random() % 9)); };
    std::vector<int> taken;
    while (!backlog.empty()) {
      taken.push_back(take());
      if (random() % 4 == 0) {
        backlog.PutBack(taken.back());
        ASSERT_TRUE(backlog.HasUnclaimed());
        ASSERT_EQ(take(), taken.back());
      }
      ASSERT_FALSE(backlog.HasUnclaimed());
      ASSERT_EQ(backlog.size(), count - std::ssize(taken));
    }
    EXPECT_THAT(taken, testing::UnorderedElementsAreArray(indices));
  }
}

}  // namespace
}  // namespace slidemill::test
