// Union-find over runs. While regions are being joined, a run's label is the index of an earlier run of its region, or
// its own.
#pragma once

#include "core/labels.h"
#include "kernels/cpu/branchless.h"

namespace slidemill::cpu {

inline uint32_t FindRoot(std::span<Run> runs, uint32_t i) {
  while (runs[i].label != i) i = runs[i].label = runs[runs[i].label].label;
  return i;
}

inline void JoinTrees(std::span<Run> runs, uint32_t a, uint32_t b) {
  const uint32_t one = FindRoot(runs, a);
  const uint32_t other = FindRoot(runs, b);
  runs[std::max(one, other)].label = std::min(one, other);
}

// Gives every run the number of its tree, and returns how many there are.
inline uint32_t NumberTrees(std::span<Run> runs) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < runs.size(); ++i) {
    const bool is_root = runs[i].label == i;
    runs[i].label = Pick(is_root, count, runs[runs[i].label].label);
    count += is_root ? 1 : 0;
  }
  return count;
}

}  // namespace slidemill::cpu
