// Expands stage tasks into operation tasks and drives one thread per core through them. It stands between a
// source of pixels and a sink for results, and knows neither MPI nor any file.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "core/timings.h"
#include "pipeline/plan.h"
#include "scheduler/scheduler.h"

namespace slidemill {

struct TileWork {
  std::shared_ptr<const Plan> plan;
  Frame frame;
  std::function<Rgb()> read;  // the frame's window
  // Gets a place for each step, which holds the plan's results.
  std::function<void(const std::vector<Value>&)> record;
};

// Thread-safe. Callbacks and chores run on its threads, and must not throw.
class ResourceManager {
 public:
  using StageEnded = std::function<void(std::exception_ptr error)>;

  ResourceManager(int cores, std::unique_ptr<Scheduler> scheduler);
  ResourceManager(const ResourceManager&) = delete;
  ResourceManager& operator=(const ResourceManager&) = delete;
  // Waits for the tasks that are running, and drops the rest.
  ~ResourceManager();

  // The tile is held, under the caller's `key`, until its last stage has ended or one has failed.
  void Admit(uint64_t key, TileWork work);
  // A tile's stages are run in order, each after the one before has ended. The last includes the record.
  void RunStage(uint64_t key, int stage, StageEnded ended);

  // Gives a core to work that is no operation, such as a survey. It goes ahead of the operations.
  void RunChore(int timing_key, std::string name, std::function<void()> chore);

  Timings timings() const;

 private:
  struct Tile {
    TileWork work;
    std::vector<Value> values;
    std::vector<int> readers;  // per step, how many tasks have yet to read its result
    std::vector<int> awaited;  // per step, how many of its needs are yet to be made
    int stage = 0;
    int unfinished = 0;  // operation tasks of that stage
    StageEnded ended;
    std::exception_ptr error;

    int RecordStep() const { return static_cast<int>(values.size()); }
  };

  struct Chore {
    int timing_key;
    std::string name;
    std::function<void()> run;
  };

  using Lock = std::unique_lock<std::mutex>;

  void DriveCore();
  void RunOldestChore(Lock& lock);
  void RunTask(ReadyTask task, Lock& lock);
  static void Execute(Tile& tile, int step);
  void Release(ReadyTask task, Tile& tile);
  void Push(ReadyTask task);

  mutable std::mutex mutex_;
  std::condition_variable work_came_;
  std::unique_ptr<Scheduler> scheduler_;
  std::map<uint64_t, Tile> tiles_;
  std::deque<Chore> chores_;
  Timings timings_;
  bool closing_ = false;
  std::atomic<int> idle_cores_ = 0;
  std::vector<std::jthread> cores_;
};

}  // namespace slidemill
