// What a slide's summary needs from its tiles. Totals add up to the same bits in any order.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/geometry.h"

namespace slidemill {

// Of the defined values in one column of the table. The sums are exact, over values rounded to 2^-24.
class ColumnTotals {
 public:
  void Add(double value) {
    if (value != value) return;
    const auto fixed = static_cast<int64_t>(value * kOne + (value < 0 ? -0.5 : 0.5));
    sum_ += fixed;
    squares_ += static_cast<__uint128_t>(__int128_t{fixed} * fixed);
    ++count_;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }
  void Add(const ColumnTotals& other);
  static ColumnTotals Of(std::span<const double> values) {
    ColumnTotals totals;
    for (const double value : values) totals.Add(value);
    return totals;
  }

  int64_t count() const { return count_; }
  // The figures need a count above zero.
  double Mean() const;
  double Deviation() const;
  double min() const { return min_; }
  double max() const { return max_; }

 private:
  friend struct Totals;
  static constexpr double kOne = 1 << 24;

  __int128_t sum_ = 0;
  __uint128_t squares_ = 0;
  int64_t count_ = 0;
  double min_ = std::numeric_limits<double>::infinity();
  double max_ = -std::numeric_limits<double>::infinity();
};

struct Totals {
  int64_t objects = 0;
  int64_t object_pixels = 0;
  int64_t oversize_pixels = 0;
  std::vector<Rect> damage;  // chunks of level 0 that could not be decoded; Add drops repeats
  std::vector<ColumnTotals> columns;
  // By the plan's step. Those of step 0, the slide, compare the image output with it, and those of a counted mask are
  // of its area. A record may end before them.
  std::vector<std::vector<int64_t>> counts;

  void Add(const Totals& other);

  std::string Encode() const;
  static Totals Decode(std::string_view bytes);
};

}  // namespace slidemill
