// All values of one feature in a group. Equal values are kept once, with their count. A table's numbers have six
// digits, so that bounds the memory, and the percentiles are still exact.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace slidemill {

class Sample {
 public:
  static constexpr std::array<std::string_view, 7> kFigures{"mean", "std", "median", "p10", "p25", "p75", "p90"};

  // The value must be defined.
  void Add(double value) {
    unsorted_.push_back(value);
    if (unsorted_.size() >= kLeastToSort + counted_.size()) Sort();
  }

  // The figures are as pandas gives them, and NaN where there are too few values. They do not depend on the order of
  // Add.
  std::array<double, kFigures.size()> Describe();

 private:
  static constexpr size_t kLeastToSort = 1 << 16;

  void Sort();
  double Percentile(double share, int64_t count) const;

  std::vector<double> unsorted_;
  std::vector<std::pair<double, int64_t>> counted_;  // in rising order
};

}  // namespace slidemill
