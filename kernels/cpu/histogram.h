// The samples of an object of any size, counted by value. Those of its pieces add up.
#pragma once

#include <vector>

#include "kernels/cpu/statistics.h"

namespace slidemill::cpu {

struct ValueCount {
  int64_t value : 17;
  int64_t count : 47;

  bool operator==(const ValueCount&) const = default;
};

// Each value that occurs stands there once, and they rise.
using ValueCounts = std::vector<ValueCount>;

ValueCounts CountValues(std::span<const uint16_t> samples);
// Brings counts that have been put one after the other back into order.
void AddUpEqualValues(ValueCounts& counts);

// Gives the very numbers that the samples themselves would. There must be at least one.
Statistics SummarizeCounts(const ValueCounts& counts, Bins bins, int edge);

}  // namespace slidemill::cpu
