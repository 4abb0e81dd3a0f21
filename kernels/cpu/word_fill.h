// Flooding the 64 pixels of a mask's word at once.
#pragma once

#include <cstdint>

namespace slidemill::cpu {

// The runs of `limit` that hold a seed. All seeds lie within the limit.
[[gnu::always_inline]] inline uint64_t FillRuns(uint64_t seeds, uint64_t limit) {
  seeds |= limit & ~(limit + seeds);  // the carry runs to the right end
#pragma GCC unroll 6                  // early enough for a caller's loop to be vectorised
  for (int round = 0; round < 6; ++round) {
    seeds |= limit & seeds >> (1 << round);
    limit &= limit >> (1 << round);
  }
  return seeds;
}

}  // namespace slidemill::cpu
