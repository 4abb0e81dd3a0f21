#include "kernels/device/choice.h"

#include <gmock/gmock.h>

namespace slidemill {
namespace {

using testing::ElementsAre;
using Shares = std::vector<std::vector<std::string>>;

DeviceInfo CudaCard() { return {.backend = "cuda", .name = "card", .is_nvidia = true}; }
DeviceInfo CardThroughOpenCl() { return {.backend = "opencl", .name = "same card", .is_nvidia = true}; }
DeviceInfo OtherCard() { return {.backend = "opencl", .name = "other"}; }
DeviceInfo Pocl() { return {.backend = "opencl", .name = "pocl", .is_cpu = true}; }

std::vector<std::string> Chosen(std::vector<DeviceInfo> present, const std::vector<std::string>& words) {
  std::vector<std::string> names;
  for (const DeviceInfo& device : ChooseDevices({std::move(present)}, words)) names.push_back(device.name);
  return names;
}

TEST(ChooseDevices, NeverTakesOneCardThroughBothBackEnds) {
  const std::vector present{CudaCard(), CardThroughOpenCl(), OtherCard(), Pocl()};
  EXPECT_THAT(Chosen(present, {}), ElementsAre("card", "other"));
  EXPECT_THAT(Chosen(present, {"cuda", "opencl"}), ElementsAre("card", "other"));
  EXPECT_THAT(Chosen(present, {"opencl"}), ElementsAre("same card", "other"));
  EXPECT_THAT(Chosen(present, {"cpu"}), ElementsAre());
}

TEST(ChooseDevices, TakesTheCpuThroughOpenClOnlyWhenAsked) {
  EXPECT_THAT(Chosen({Pocl()}, {}), ElementsAre());
  EXPECT_THAT(Chosen({Pocl()}, {"cpu", "opencl"}), ElementsAre("pocl"));
}

TEST(ChooseDevices, TellsOfAWantedCardThatItLeavesOut) {
  DeviceInfo old = CudaCard();
  old.obstacle = "too old";
  const Inventory inventory{{old, CudaCard(), OtherCard()}};
  EXPECT_THAT(DescribeUnusable(inventory, {"cuda"}), ElementsAre(testing::HasSubstr("too old")));
  EXPECT_THAT(DescribeUnusable(inventory, {"opencl"}), ElementsAre());
}

TEST(ChooseDevices, SaysWhyAPresentDeviceCannotBeUsed) {
  DeviceInfo old = CudaCard();
  old.obstacle = "too old";
  EXPECT_THAT(Chosen({old, CardThroughOpenCl()}, {}), ElementsAre("same card"));
  EXPECT_THAT([&] { Chosen({old}, {"cuda"}); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr("card (cannot be used: too old)")));
}

TEST(ShareOutDevices, GivesEachDeviceToOneRank) {
  EXPECT_EQ(ShareOutDevices(Shares(2, {"a", "b", "c", "d"}), false), (Shares{{"a", "c"}, {"b", "d"}}));
  EXPECT_EQ(ShareOutDevices(Shares(3, {"a", "b"}), false), (Shares{{"a"}, {"b"}, {}}));
}

TEST(ShareOutDevices, RespectsWhatEachRankSees) {
  EXPECT_EQ(ShareOutDevices({{"b"}, {}, {"a"}}, true), (Shares{{"b"}, {}, {"a"}}));
}

TEST(ShareOutDevices, SpreadsTheRanksThatMustShare) {
  EXPECT_EQ(ShareOutDevices(Shares(4, {"a", "b"}), true), (Shares{{"a"}, {"b"}, {"a"}, {"b"}}));
}

}  // namespace
}  // namespace slidemill
