// Which ready operation task goes to which processor. It knows neither MPI nor pixels, and is told the time.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string_view>

#include "scheduler/cost_model.h"

namespace slidemill {

// A bit for each processor.
using ProcessorSet = uint32_t;
inline constexpr int kMostProcessors = 32;
constexpr ProcessorSet Only(int processor) { return 1U << processor; }

// Where a step's result is. Copies are made while the tasks that read it wait.
struct Residence {
  double bytes = 0;  // that a copy moves
  std::atomic<ProcessorSet> holders = 0;
};

// An operation task whose inputs are all there. Only the caller knows what it stands for.
struct ReadyTask {
  uint64_t tile = 0;
  int step = 0;
  double megapixels = 1;
  ProcessorSet allowed = Only(kCores);  // if all of these have been retired, the cores stand in
  std::vector<const Residence*> inputs;
};

struct Assignment {
  ReadyTask task;
  int processor = kCores;
  double expected_seconds = 0;
};

// Keeps the books, and leaves the choice to a policy. Not thread-safe: the resource manager calls it under its lock.
class Scheduler {
 public:
  // Without more tiles than processors, there is nothing to choose among.
  static constexpr int kTilesPerAccelerator = 8;

  Scheduler(int cores, CostModel costs);
  virtual ~Scheduler() = default;

  CostModel& costs() { return costs_; }
  // Beside the tasks that compute, an accelerator holds one whose inputs are being uploaded.
  int Capacity(int accelerator) const { return costs_.TasksAtOnce(accelerator) + 1; }

  void Push(ReadyTask task);
  // Call it until it gives nothing, whenever something has changed. Accelerators choose first.
  std::optional<Assignment> Pop(double now, bool a_core_is_idle);
  // `seconds` is the time of the operation itself, without copies and waiting, or nothing if it did not run to its end.
  void Finish(const Assignment& assignment, std::optional<double> seconds, double now);

  void Forget(uint64_t tile) { tiles_.erase(tile); }
  void Retire(int accelerator) { working_ &= ~Only(accelerator); }

 protected:
  using Queue = std::list<ReadyTask>;  // oldest first

  // The task for a processor that has room, or the end of ready().
  virtual Queue::const_iterator Choose(int processor, double now, bool a_core_is_idle) const = 0;

  const Queue& ready() const { return ready_; }
  const CostModel& model() const { return costs_; }
  ProcessorSet Candidates(const ReadyTask& task) const;
  // With the copies that it needs first.
  double Seconds(const ReadyTask& task, int processor) const;
  // Until the accelerator can begin another task.
  double Wait(int accelerator, double now) const;
  // On the cores, for the rest of one tile.
  double SecondsLeft(uint64_t tile) const;
  // On all cores, for the rest of all tiles.
  double SecondsOfBacklog() const;

 private:
  struct Tile {
    double seconds_left = 0;
    std::vector<double> step_seconds;  // as they were estimated when the tile came
  };
  struct Accelerator {
    int tasks = 0;
    double expected_seconds = 0;  // of those tasks
    double since = 0;             // when the first of them started
  };

  std::optional<Assignment> Assign(int processor, double now, bool a_core_is_idle);

  int cores_;
  CostModel costs_;
  ProcessorSet working_;
  Queue ready_;
  std::map<uint64_t, Tile> tiles_;
  std::vector<Accelerator> accelerators_;  // by processor
};

// First come, first served.
std::unique_ptr<Scheduler> MakeFcfsScheduler(int cores, CostModel costs);
// Performance-aware task scheduling (Teodoro and others): the highest speedup to an accelerator, the lowest to a core.
std::unique_ptr<Scheduler> MakePatsScheduler(int cores, CostModel costs);

inline std::unique_ptr<Scheduler> MakeScheduler(std::string_view policy, int cores, CostModel costs) {
  return (policy == "fcfs" ? MakeFcfsScheduler : MakePatsScheduler)(cores, std::move(costs));
}

}  // namespace slidemill
