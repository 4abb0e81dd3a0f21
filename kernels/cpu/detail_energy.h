// The energy of Haar's wavelet details under an object, at every pixel rather than at every second, so that it does
// not depend on where the object lies.
#pragma once

#include <array>
#include <vector>

#include "core/image.h"
#include "core/labels.h"

namespace slidemill::cpu {

inline constexpr int kMostDetailLevels = 4;

// Level n + 1 has four squares of side 2^n that meet at a pixel's top-left corner; edge pixels repeat. With their sums
// a, b, c and d, the squares of the three details add up to 4 (a^2 + b^2 + c^2 + d^2) - (a + b + c + d)^2, times
// 4^-(n + 1). These are the totals over the object, without that factor, exact until they are rounded once.
using DetailSums = std::array<double, kMostDetailLevels>;

template <class T>
DetailSums SumDetails(const Plane<T>& image, const Object& object, int levels, std::vector<uint32_t>& scratch);

}  // namespace slidemill::cpu
