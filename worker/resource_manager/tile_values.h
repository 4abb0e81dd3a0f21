// The results of one tile's steps, on the host and on the accelerators. They move only when a step needs them.
#pragma once

#include <functional>
#include <mutex>

#include "kernels/device/choice.h"
#include "pipeline/plan.h"
#include "scheduler/scheduler.h"

namespace slidemill {

struct TileWork {
  std::shared_ptr<const Plan> plan;
  Frame frame;
  std::function<Rgb()> read;  // the frame's window
  // Gets a place for each step, which holds the plan's results.
  std::function<void(const std::vector<Value>&)> record;
  // If set, it has a place for each step, where the step counts.
  std::vector<StepCounts>* counts = nullptr;
  std::vector<int> kept;  // The record needs these steps beside the plan's results.
  int first_cost = 0;     // Where the plan's steps begin in the scheduler's costs, which have those of every set.
  std::function<gpu::Image(Stream&)> read_on_device;  // If set, it gives what `read` does.

  // A tile may have further *branches*, for other sets or for the values of a sweep. They run one after the other.
  std::map<int, Value> done;  // The steps that an earlier branch has done, with any result that is still needed.
  // If set, it gives the next branch once this one has ended, with an error or without. Or else it throws.
  std::function<TileWork(const std::exception_ptr&)> next;
};

enum class Phase : uint8_t { kUpload, kCompute, kDownload };

// What happened while a task ran.
struct TaskLog {
  struct Entry {
    Phase phase;
    int processor;
    double start;
    double seconds;
    double bytes;
    DeviceTraffic traffic;
  };
  struct Fault {
    int accelerator;
    std::string what;
    bool is_out_of_memory;
  };

  std::vector<Entry> entries;
  std::vector<Fault> faults;
  std::optional<double> seconds;  // of the step itself, if it ran to its end
};

// Different steps may run at once.
class TileValues {
 public:
  // The accelerators must outlive it.
  TileValues(TileWork work, const Accelerators& accelerators);

  const Plan& plan() const { return *work_.plan; }
  double megapixels() const { return static_cast<double>(work_.frame.window.size().Area()) / 1e6; }
  // The record follows the plan's steps.
  int RecordStep() const { return static_cast<int>(host_.size()); }
  std::vector<int> Recorded() const;
  int first_cost() const { return work_.first_cost; }
  bool IsDone(int step) const { return work_.done.contains(step); }
  const auto& next() const { return work_.next; }
  bool CanBeReadOnDevice() const { return work_.read_on_device != nullptr; }
  const Residence& ResidenceOf(int step) const { return residences_[step]; }

  // A device's error goes into the log, and leaves the step undone. All others are thrown.
  void Run(int step, int processor, TaskLog& log);
  // Frees a result that nobody will read any more.
  void Drop(int step);

 private:
  void RunOnCore(int step, TaskLog& log);
  void RunOnAccelerator(int step, int accelerator, TaskLog& log);
  void BringTo(int processor, const std::vector<int>& steps, TaskLog& log);
  void BringToHost(int step, TaskLog& log);
  DeviceResult Compute(int step, int accelerator, Stream& stream) const;
  Call CallOf(int step) const;
  Value Recompute(int step) const;

  TileWork work_;
  const Accelerators& accelerators_;
  std::mutex moving_;
  std::vector<Value> host_;
  std::vector<std::vector<DeviceValue>> copies_;  // by step, then by processor
  std::vector<Residence> residences_;
};

}  // namespace slidemill
