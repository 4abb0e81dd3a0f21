// Which ready operation task an idle core gets. A policy knows neither MPI nor pixels.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace slidemill {

// The ticket of an operation task whose inputs are all there. Only the caller knows what it stands for.
struct ReadyTask {
  uint64_t tile = 0;
  int step = 0;
};

// Not thread-safe: the resource manager calls it under its lock.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual void Push(ReadyTask task) = 0;
  virtual std::optional<ReadyTask> Pop() = 0;
};

// First come, first served.
std::unique_ptr<Scheduler> MakeFcfsScheduler();

}  // namespace slidemill
