#include "worker/resource_manager/resource_manager.h"

#include <utility>

#include "core/clock.h"
#include "core/parallel.h"
#include "ops/catalog.h"

namespace slidemill {
namespace {

Timing OneCall(const Plan& plan, int step, double seconds) {
  if (step == 0) return {"read", "", 1, seconds};
  if (step == std::ssize(plan.steps)) return {"record", "", 1, seconds};
  const Operation* operation = plan.steps[step].operation;
  return {plan.steps[step].name, operation == &kOwnObjects ? "" : operation->name, 1, seconds};
}

}  // namespace

ResourceManager::ResourceManager(int cores, std::unique_ptr<Scheduler> scheduler) : scheduler_(std::move(scheduler)) {
  for (int core = 0; core < cores; ++core) cores_.emplace_back([this] { DriveCore(); });
}

ResourceManager::~ResourceManager() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  work_came_.notify_all();
}

void ResourceManager::Admit(uint64_t key, TileWork work) {
  const Plan& plan = *work.plan;
  Tile tile{std::move(work), std::vector<Value>(plan.steps.size()), std::vector<int>(plan.steps.size())};
  for (const Plan::Step& step : plan.steps) {
    tile.awaited.push_back(static_cast<int>(step.needs.size()));
    for (const int need : step.needs) ++tile.readers[need];
  }
  for (const int step : plan.Results()) ++tile.readers[step];
  const std::lock_guard lock(mutex_);
  tiles_.emplace(key, std::move(tile));
}

void ResourceManager::RunStage(uint64_t key, int stage, StageEnded ended) {
  const std::lock_guard lock(mutex_);
  Tile& tile = tiles_.at(key);
  tile.stage = stage;
  tile.ended = std::move(ended);
  for (int step = 0; step < tile.RecordStep(); ++step) {
    if (tile.work.plan->steps[step].stage != stage) continue;
    ++tile.unfinished;
    if (tile.awaited[step] == 0) Push({key, step});
  }
}

void ResourceManager::RunChore(int timing_key, std::string name, std::function<void()> chore) {
  const std::lock_guard lock(mutex_);
  chores_.push_back({timing_key, std::move(name), std::move(chore)});
  work_came_.notify_one();
}

Timings ResourceManager::timings() const {
  const std::lock_guard lock(mutex_);
  return timings_;
}

void ResourceManager::Push(ReadyTask task) {
  scheduler_->Push(task);
  work_came_.notify_one();
}

void ResourceManager::DriveCore() {
  const SpareCores spare(idle_cores_);
  Lock lock(mutex_);
  while (!closing_) {
    if (!chores_.empty()) {
      RunOldestChore(lock);
    } else if (const std::optional<ReadyTask> task = scheduler_->Pop()) {
      RunTask(*task, lock);
    } else {
      ++idle_cores_;
      work_came_.wait(lock);
      --idle_cores_;
    }
  }
}

void ResourceManager::RunOldestChore(Lock& lock) {
  const Chore chore = std::move(chores_.front());
  chores_.pop_front();
  lock.unlock();
  const double start = Now();
  chore.run();
  lock.lock();
  AddTiming(timings_, chore.timing_key, {chore.name, "", 1, Now() - start});
}

// After a failure the stage's other tasks still pass through here, but do nothing.
void ResourceManager::RunTask(ReadyTask task, Lock& lock) {
  Tile& tile = tiles_.at(task.tile);
  const Plan& plan = *tile.work.plan;
  if (!tile.error) {
    lock.unlock();
    const double start = Now();
    std::exception_ptr error;
    try {
      Execute(tile, task.step);
    } catch (...) {
      error = std::current_exception();
    }
    const Timing timing = OneCall(plan, task.step, Now() - start);
    lock.lock();
    AddTiming(timings_, task.step, timing);
    if (!tile.error) tile.error = error;
  }

  const bool is_recorded = task.step == tile.RecordStep();
  if (!is_recorded) {
    Release(task, tile);
    if (--tile.unfinished > 0) return;
    if (tile.stage == plan.steps.back().stage) return Push({task.tile, tile.RecordStep()});
  }
  const StageEnded ended = std::move(tile.ended);
  const std::exception_ptr error = tile.error;
  auto leaving = is_recorded || error ? tiles_.extract(task.tile) : decltype(tiles_)::node_type();
  lock.unlock();
  leaving = {};  // its memory is free before anyone hears that there is room for another
  ended(error);
  lock.lock();
}

void ResourceManager::Execute(Tile& tile, int step) {
  const TileWork& work = tile.work;
  if (step == tile.RecordStep()) return work.record(tile.values);
  tile.values[step] = step == 0
                          ? work.read()
                          : work.plan->steps[step].operation->on_cpu(work.plan->CallOf(step, work.frame, tile.values));
}

// Frees what nobody will read any more, and readies the tasks that waited for this one.
void ResourceManager::Release(ReadyTask task, Tile& tile) {
  const std::vector<Plan::Step>& steps = tile.work.plan->steps;
  for (const int need : steps[task.step].needs) {
    if (--tile.readers[need] == 0) tile.values[need] = {};
  }
  if (tile.readers[task.step] == 0) tile.values[task.step] = {};
  for (int later = task.step + 1; later < tile.RecordStep(); ++later) {
    const auto uses = static_cast<int>(std::ranges::count(steps[later].needs, task.step));
    tile.awaited[later] -= uses;
    if (uses > 0 && tile.awaited[later] == 0 && steps[later].stage == tile.stage) Push({task.tile, later});
  }
}

}  // namespace slidemill
