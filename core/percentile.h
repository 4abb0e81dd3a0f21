// Percentiles of a sample, without interpolation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace slidemill {

// The value that has this share of the others below it. `values` must not be empty, and gets another order.
template <class T>
T ValueAtShare(std::vector<T>& values, double share) {
  const auto place = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace slidemill
