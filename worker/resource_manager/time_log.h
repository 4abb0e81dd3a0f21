// Where a worker's time goes: totals for run.json and, if asked for, every span for --trace.
#pragma once

#include "core/timings.h"
#include "worker/resource_manager/tile_values.h"

namespace slidemill {

// Not thread-safe.
class TimeLog {
 public:
  TimeLog(const Accelerators& accelerators, bool keeps_trace)
      : accelerators_(accelerators), keeps_trace_(keeps_trace) {}

  void AddHostTask(int key, const std::string& name, int core, double start, double seconds);
  // The task ran on that thread of `processor`, which for a copy need not be the entry's.
  void AddTask(const TileValues& tile, const ReadyTask& task, const TaskLog::Entry& entry, int processor, int thread);

  const Timings& timings() const { return timings_; }
  std::vector<TraceSpan> TakeTrace() { return std::exchange(trace_, {}); }

 private:
  const Accelerators& accelerators_;
  bool keeps_trace_;
  Timings timings_;
  std::vector<TraceSpan> trace_;
};

}  // namespace slidemill
