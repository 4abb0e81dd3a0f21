// Separable Gaussian filters in fixed point. Edge pixels repeat.
#pragma once

#include <vector>

#include <cmath>
#include "core/image.h"

namespace slidemill::cpu {

// Half of a symmetric kernel, from its centre outwards, in 65536ths. The whole kernel sums to exactly 65536.
using GaussianWeights = std::vector<uint32_t>;
GaussianWeights MakeGaussianWeights(double sigma, int radius);

template <class T>
Plane<T> Gaussian(const Plane<T>& image, const GaussianWeights& weights);

inline constexpr int kLargestUnsharpAmount = 16;

// In 1024ths.
inline int FixedAmount(double amount) { return static_cast<int>(std::lround(amount * 1024)); }

// f + amount * (f - G * f), rounded and clamped.
Gray8 UnsharpMask(const Gray8& image, const GaussianWeights& weights, double amount);

}  // namespace slidemill::cpu
