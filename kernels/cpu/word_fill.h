// Flooding the 64 pixels of a mask's word at once.
#pragma once

#include <cstdint>

namespace slidemill::cpu {

// The runs of `limit` that hold a seed. All seeds lie within the limit.
[[gnu::always_inline]] inline uint64_t FillRuns(uint64_t seeds, uint64_t limit) {
  seeds |= limit & ~(limit + seeds);  // the carry runs to the right end
  for (int stride = 1; stride < 64; stride *= 2) {
    seeds |= limit & seeds >> stride;
    limit &= limit >> stride;
  }
  return seeds;
}

}  // namespace slidemill::cpu
