#include "kernels/cpu/network.h"

#include <gtest/gtest.h>

#include "ops/network/model_file.h"

namespace slidemill::test {
namespace {

TEST(Network, ADomainHoldsWhatEachLayerReadsAndNoMore) {
  const cpu::Network network{{{1}, {1, {0}}, {2, {1}}, {1, {2, 1}}}};
  EXPECT_EQ(network.DomainFor({0, 1, 16, 19}), (Rect{-12, -12, 28, 32}));
}

// The CPU's kernel pads a row to a multiple of 512 pixels.
TEST(Network, ATileOfCellsWithItsLargestObjectsFillsWholeVectors) {
  const cpu::Network network = ParseModel(BuiltInModel("cells")).network;
  EXPECT_EQ(network.DomainFor(Rect::At({4096, 4096}, {4096, 4096}).Grown(96)).width(), 9 * 512);
}

}  // namespace
}  // namespace slidemill::test
