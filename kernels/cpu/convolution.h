// A layer's 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), which takes 36 products for 16 outputs instead of 144.
// With the weights' transform scaled by 24 each way, it is exact in whole numbers.
//
// A row of activations is cut into segments that lie side by side in the lanes of vectors, so no value ever changes its
// lane. It is held by column of a segment, then by pair of channels, then by segment. A pair is the 16-bit halves of 32
// bits. Column -1 and those past a segment's end can be read too.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/cpu/network.h"

namespace slidemill::cpu {

// The number depends on the instruction set.
int SegmentsPerRow();

// The transformed weights for some pairs of inputs, whose sums cannot overflow. Most layers have one part.
struct WeightsPart {
  struct Pair {
    int source;
    int index;
  };

  // A repeated input has equal neighbours in a patch, so the places that hold their difference are zero.
  int PairsAt(int place) const {
    return place / 6 == 2 || place % 6 == 2 ? fine_pairs : static_cast<int>(pairs.size());
  }

  std::vector<Pair> pairs;  // The repeated ones come last.
  int fine_pairs = 0;
  std::vector<int32_t> weights;  // by place, group of channels, pair, and channel
};

std::vector<WeightsPart> TransformWeights(const Network& network, const Layer& layer);

struct Convolution {
  static constexpr int kOutputs = 4;  // along each side of a patch
  static constexpr int kInputs = kOutputs + 2;
  static constexpr int kPlaces = kInputs * kInputs;

  struct Source {
    int pairs;
    bool is_repeated;                          // The source comes from a coarser level.
    std::array<const int32_t*, kInputs> rows;  // Each points to column 0.
  };

  // The sources need no rows yet.
  Convolution(const Layer& convolved, std::span<const WeightsPart> weights, std::vector<Source> inputs);

  // Makes four rows from the six of each source around them. It also writes the columns up to a multiple of four.
  void Run(int columns, const std::array<int32_t*, kOutputs>& out);

  const Layer& layer;
  std::vector<Source> sources;
  std::span<const WeightsPart> parts;
  Plane<int32_t> scratch;
};

// Between a line of pixels, which is segments of `length` one after the other, and one pair of channels in a row at
// level 1. A pair is two pixels side by side. Cells that are made hold 255 minus the pixels.
inline constexpr int kSparePixelsOfLine = 2;
void LineToCells(const uint8_t* line, int length, int column_stride, int32_t* cells);
void CellsToLine(const int32_t* cells, int column_stride, int length, uint8_t* line);

// Each of the `columns` of `out` gets the largest of 2 x 2 from two rows that are twice as fine.
void PoolRows(const int32_t* upper, const int32_t* lower, int pairs, int columns, int32_t* out);

}  // namespace slidemill::cpu
