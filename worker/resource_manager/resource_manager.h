// Expands stage tasks into operation tasks, and drives the cores and the accelerators through them. It stands between
// a source of pixels and a sink for results, and knows neither MPI nor any file.
#pragma once

#include <climits>
#include <condition_variable>
#include <deque>
#include <thread>

#include "worker/resource_manager/time_log.h"

namespace slidemill {

struct Processors {
  int cores = 1;
  Accelerators accelerators;
  bool cores_take_operations = true;  // if not, they only record, and do what a device cannot
};

// Thread-safe. Callbacks and host tasks run on its threads, and must not throw.
class ResourceManager {
 public:
  using StageEnded = std::function<void(std::exception_ptr error)>;

  ResourceManager(Processors processors, std::unique_ptr<Scheduler> scheduler, bool keeps_trace = false);
  ResourceManager(const ResourceManager&) = delete;
  ResourceManager& operator=(const ResourceManager&) = delete;
  // Waits for the tasks that are running, and drops the rest.
  ~ResourceManager();

  // The tile is held, under the caller's `key`, until its last stage has ended or one has failed.
  void Admit(uint64_t key, TileWork work);
  // A tile's stages are run in order, each after the one before has ended. The last includes the record, and any
  // further branches.
  void RunStage(uint64_t key, int stage, StageEnded ended);
  // Gives a core to work that is no operation, such as a survey. It goes ahead of the operations.
  // `ended` is called once its time is booked.
  void RunHostTask(
      int timing_key, std::string name, std::function<void()> host_task, std::function<void()> ended = [] {});

  Timings timings() const;
  // What has run since the last call, if a trace is kept.
  std::vector<TraceSpan> TakeTrace();

 private:
  static constexpr int kAllStages = INT_MAX;

  struct Tile {
    Tile(TileWork work, const Accelerators& accelerators);

    bool IsInStage(int step) const {
      return !values.IsDone(step) && (stage == kAllStages || values.plan().steps[step].stage == stage);
    }

    TileValues values;
    std::vector<int> readers;  // per step, how many tasks have yet to read its result
    std::vector<int> awaited;  // per step, how many of its needs are yet to be made
    int stage = 0;
    int unfinished = 0;  // operation tasks of that stage
    StageEnded ended;
    std::exception_ptr error;
  };
  struct HostTask {
    int timing_key;
    std::string name;
    std::function<void()> run;
    std::function<void()> ended;
  };
  // A thread. A core has one, and an accelerator one for each task that it can hold.
  struct ThreadSlot {
    int processor = kCores;
    int number = 0;
    bool is_idle = true;  // until it is given one of these:
    std::optional<Assignment> assignment;
    std::optional<HostTask> host_task;
    std::condition_variable wake_up;
  };
  struct Health {
    bool has_warned = false;
    int shortages = 0;  // of memory, in a row
  };
  using Lock = std::unique_lock<std::mutex>;

  void Close();
  void Drive(ThreadSlot& slot);
  void HandOutWork(ThreadSlot* first_choice = nullptr);
  void RunHostTaskOf(ThreadSlot& slot, Lock& lock);
  void RunTaskOf(ThreadSlot& slot, Lock& lock);
  void NoteFault(const TaskLog::Fault& fault);
  void Conclude(const ReadyTask& task, ThreadSlot& slot, Lock& lock);
  void RunBranch(uint64_t key, const std::function<TileWork()>& make, const StageEnded& ended);
  void Release(const ReadyTask& task, Tile& tile);
  void Push(uint64_t key, int step, ProcessorSet allowed = ~ProcessorSet{0});
  ProcessorSet ProcessorsFor(const Plan::Step& step) const;

  Processors processors_;
  mutable std::mutex mutex_;
  std::unique_ptr<Scheduler> scheduler_;
  std::map<uint64_t, Tile> tiles_;
  std::deque<HostTask> host_tasks_;
  std::vector<Health> health_;  // by processor
  TimeLog time_log_;
  bool closing_ = false;
  std::atomic<int> idle_cores_ = 0;
  std::deque<ThreadSlot> slots_;
  std::vector<std::jthread> threads_;
};

}  // namespace slidemill
