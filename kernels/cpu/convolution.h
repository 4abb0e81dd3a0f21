// A layer's 3 x 3 convolution by Winograd's F(2 x 2, 3 x 3), which takes 16 products for four outputs instead of 36.
// With the weights' transform scaled by four, it is exact in whole numbers.
#pragma once

#include <span>
#include <vector>

#include <array>
#include "kernels/cpu/network.h"

namespace slidemill::cpu {

// Activations come in pairs of channels, as the 16-bit halves of 32 bits, with a zero beside each end of a row.
struct Convolution {
  static constexpr int kPlaces = 16;  // in a transformed patch of 4 x 4
  using Rows = std::array<const int32_t*, 4>;

  // `is_repeated` tells for each pair of inputs whether it comes from a coarser level.
  Convolution(const Layer& source, const std::vector<bool>& is_repeated);

  // Makes two rows from the four around them, of each pair of inputs. A pair of outputs follows the last at `stride`.
  void Run(std::span<const Rows> inputs, int width, std::array<int32_t*, 2> out, ptrdiff_t stride);

  // A repeated input has equal values in the middle of a patch, so the places that hold their difference are zero.
  int PairsAt(int place) const {
    return place / 4 == 2 || place % 4 == 2 ? fine_pairs : static_cast<int>(order.size());
  }

  const Layer& layer;
  std::vector<int> order;  // of the pairs of inputs, with the repeated ones last
  int fine_pairs = 0;
  std::vector<int32_t> weights;  // by place, group of channels, pair in that order, and channel
  Plane<int32_t> scratch;
};

}  // namespace slidemill::cpu
