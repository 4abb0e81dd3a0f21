#include "worker/resources.h"

#include <gtest/gtest.h>

namespace slidemill {
namespace {

TEST(Resources, RanksShareOutTheCoresThatTheyHaveInCommon) {
  EXPECT_EQ(ShareOfCores("111111", {"111111"}), 6);
  EXPECT_EQ(ShareOfCores("111111", {"111111", "111111", "111111"}), 2);
  EXPECT_EQ(ShareOfCores("111100", {"111100", "111100", "000011"}), 2);
  EXPECT_EQ(ShareOfCores("11", {"11", "11", "11"}), 1);
}

TEST(Resources, TheWindowIsATileForEachThreadAsFarAsMemoryAllows) {
  constexpr int64_t kGiB = 1 << 30;
  EXPECT_EQ((Resources{8, 64 * kGiB}).Window(kGiB), 8);
  EXPECT_EQ((Resources{8, 4 * kGiB}).Window(kGiB), 3);
  EXPECT_EQ((Resources{8, kGiB}).Window(kGiB), 1);
  EXPECT_FALSE((Resources{8, kGiB}).Holds(kGiB));
  EXPECT_EQ((Resources{8, 4 * kGiB}).Spare(kGiB), 960 << 20);
  EXPECT_EQ((Resources{8, kGiB}).Spare(kGiB), 0);
}

}  // namespace
}  // namespace slidemill
