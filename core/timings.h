// Where a worker's time went.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace slidemill {

struct Timing {
  std::string step;
  std::string operation;  // empty for the work around the operations, such as reading and recording
  int64_t calls = 0;
  double seconds = 0;
};

// The keys put the entries in the order of the work, and mean the same on every rank.
using Timings = std::map<int, Timing>;

inline void AddTiming(Timings& timings, int key, const Timing& more) {
  const auto [entry, is_new] = timings.try_emplace(key, more);
  if (is_new) return;
  entry->second.calls += more.calls;
  entry->second.seconds += more.seconds;
}

}  // namespace slidemill
