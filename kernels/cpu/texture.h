// Co-occurrence matrices, and the features that Haralick, Shanmugam and Dinstein (1973) take from them.
#pragma once

#include <array>
#include <vector>

#include "core/image.h"
#include "core/labels.h"

namespace slidemill::cpu {

inline constexpr int kMostGrayLevels = 32;

// Unordered pairs of an object's pixels that lie a given number of steps apart, across, down or along a diagonal.
// Those of the levels a >= b are counted at a * (a + 1) / 2 + b.
using PairCounts = std::array<uint32_t, kMostGrayLevels*(kMostGrayLevels + 1) / 2>;

// `levels` has the level of every stored value.
template <class T>
PairCounts CountPairs(const Plane<T>& image, const std::vector<uint8_t>& levels, const Object& object, int distance,
                      std::vector<uint8_t>& scratch);

// Levels count from 0, and entropies are in bits. NaN is undefined.
struct Texture {
  double second_moment;
  double contrast;
  double correlation;
  double variance;
  double homogeneity;
  double sum_average;
  double sum_variance;
  double sum_entropy;
  double entropy;
  double difference_variance;
  double difference_entropy;
  double information_1;
  double information_2;
};

// Of the symmetric matrix.
Texture TextureOf(const PairCounts& pairs);

}  // namespace slidemill::cpu
