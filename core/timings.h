// Where a worker's time went.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace slidemill {

// What the host has asked of an accelerator.
struct DeviceTraffic {
  int64_t launches = 0;
  int64_t waits = 0;  // the calls that block until the accelerator has caught up
  int64_t bytes_up = 0;
  int64_t bytes_down = 0;

  void operator+=(const DeviceTraffic& more) {
    launches += more.launches;
    waits += more.waits;
    bytes_up += more.bytes_up;
    bytes_down += more.bytes_down;
  }
};

struct Cost {
  int64_t calls = 0;
  double seconds = 0;
  DeviceTraffic traffic;

  void operator+=(const Cost& more) {
    calls += more.calls;
    seconds += more.seconds;
    traffic += more.traffic;
  }
};

struct Timing {
  std::string step;
  std::string operation;                // empty for the work around the operations, such as reading and recording
  std::map<std::string, Cost> devices;  // by cpu, opencl or cuda

  Cost Total() const {
    Cost total;
    for (const auto& [device, cost] : devices) total += cost;
    return total;
  }
};

// The keys put the entries in the order of the work, and mean the same on every rank.
using Timings = std::map<int, Timing>;

inline void AddTiming(Timings& timings, int key, const Timing& more) {
  const auto [entry, is_new] = timings.try_emplace(key, more);
  if (is_new) return;
  for (const auto& [device, cost] : more.devices) entry->second.devices[device] += cost;
}

// One piece of work on a timeline.
struct TraceSpan {
  std::string name;
  std::string track;   // such as "core 3" or "cuda 0 stream 5"
  int64_t lease = -1;  // the same for all work on one tile
  double start = 0;    // in seconds since 1970
  double seconds = 0;
};

}  // namespace slidemill
