#include "worker/resource_manager/resource_manager.h"

#include <algorithm>
#include <utility>

#include "core/clock.h"
#include "core/log.h"
#include "core/parallel.h"

namespace slidemill {

ResourceManager::Tile::Tile(TileWork work, const Accelerators& accelerators)
    : values(std::move(work), accelerators), readers(values.RecordStep()), awaited(readers) {
  for (int step = 0; step < values.RecordStep(); ++step) {
    if (values.IsDone(step)) continue;
    for (const int need : values.plan().steps[step].needs) {
      ++readers[need];
      if (!values.IsDone(need)) ++awaited[step];
    }
  }
  for (const int step : values.Recorded()) ++readers[step];
}

ResourceManager::ResourceManager(Processors processors, std::unique_ptr<Scheduler> scheduler, bool keeps_trace)
    : processors_(std::move(processors)),
      scheduler_(std::move(scheduler)),
      health_(processors_.accelerators.size() + 1),
      time_log_(processors_.accelerators, keeps_trace) {
  for (int processor = 0; processor < std::ssize(health_); ++processor) {
    for (int i = 0; i < (processor == kCores ? processors_.cores : scheduler_->Capacity(processor)); ++i) {
      slots_.emplace_back().processor = processor;
      slots_.back().number = i;
    }
  }
  try {
    for (ThreadSlot& slot : slots_) {
      threads_.emplace_back([this, &slot, sink = log::CurrentSink()] {
        const log::Scope messages(sink);
        Drive(slot);
      });
    }
  } catch (const std::system_error& error) {
    Close();
    throw UsageError("the system allows only {} of {} threads ({}); use fewer --threads", threads_.size(),
                     slots_.size(), error.what());
  }
}

ResourceManager::~ResourceManager() { Close(); }

void ResourceManager::Close() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  for (ThreadSlot& slot : slots_) slot.wake_up.notify_one();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): try_emplace does move it
void ResourceManager::Admit(uint64_t key, TileWork work) {
  const std::lock_guard lock(mutex_);
  tiles_.try_emplace(key, std::move(work), processors_.accelerators);
}

void ResourceManager::RunStage(uint64_t key, int stage, StageEnded ended) {
  const std::lock_guard lock(mutex_);
  Tile& tile = tiles_.at(key);
  tile.stage = stage;
  tile.ended = std::move(ended);
  for (int step = 0; step < tile.values.RecordStep(); ++step) {
    if (!tile.IsInStage(step)) continue;
    ++tile.unfinished;
    if (tile.awaited[step] == 0) Push(key, step);
  }
  if (tile.unfinished == 0) Push(key, tile.values.RecordStep());
  HandOutWork();
}

void ResourceManager::RunHostTask(int timing_key, std::string name, std::function<void()> host_task,
                                  std::function<void()> ended) {
  const std::lock_guard lock(mutex_);
  host_tasks_.push_back({timing_key, std::move(name), std::move(host_task), std::move(ended)});
  HandOutWork();
}

Timings ResourceManager::timings() const {
  const std::lock_guard lock(mutex_);
  return time_log_.timings();
}

std::vector<TraceSpan> ResourceManager::TakeTrace() {
  const std::lock_guard lock(mutex_);
  return time_log_.TakeTrace();
}

ProcessorSet ResourceManager::ProcessorsFor(const Plan::Step& step) const {
  const std::string& pinned = step.placement.device;
  ProcessorSet allowed = pinned == "cpu" || (pinned.empty() && processors_.cores_take_operations) ? Only(kCores) : 0;
  for (int i = 0; i < std::ssize(processors_.accelerators); ++i) {
    if (pinned.empty() || pinned == processors_.accelerators[i]->info().backend) allowed |= Only(i + 1);
  }
  return allowed;
}

void ResourceManager::Push(uint64_t key, int step, ProcessorSet allowed) {
  const TileValues& values = tiles_.at(key).values;
  ReadyTask task{key, values.first_cost() + step, values.megapixels()};
  if (step == 0 ? values.CanBeReadOnDevice() : step < values.RecordStep()) {
    task.allowed = allowed & ProcessorsFor(values.plan().steps[step]);
    for (const int input : values.plan().steps[step].inputs) task.inputs.push_back(&values.ResidenceOf(input));
  }
  scheduler_->Push(std::move(task));
}

// The thread that has just ended a task has the first choice: it is awake, and its cache holds what it made.
void ResourceManager::HandOutWork(ThreadSlot* first_choice) {
  const auto idle_slot = [&](int processor) {
    const auto fits = [processor](const ThreadSlot& slot) { return slot.is_idle && slot.processor == processor; };
    if (first_choice != nullptr && fits(*first_choice)) return first_choice;
    const auto found = std::ranges::find_if(slots_, fits);
    return found != slots_.end() ? &*found : nullptr;
  };
  for (;;) {
    ThreadSlot* slot = idle_slot(kCores);
    if (slot != nullptr && !host_tasks_.empty()) {
      slot->host_task = std::move(host_tasks_.front());
      host_tasks_.pop_front();
    } else if (std::optional<Assignment> assignment = scheduler_->Pop(Now(), slot != nullptr)) {
      slot = idle_slot(assignment->processor);
      slot->assignment = std::move(assignment);
    } else {
      break;
    }
    slot->is_idle = false;
    slot->wake_up.notify_one();
  }
  idle_cores_ = static_cast<int>(
      std::count_if(slots_.begin(), slots_.begin() + processors_.cores, std::mem_fn(&ThreadSlot::is_idle)));
}

void ResourceManager::Drive(ThreadSlot& slot) {
  const SpareCores spare(idle_cores_);
  Lock lock(mutex_);
  for (;;) {
    slot.wake_up.wait(lock, [&] { return closing_ || slot.assignment || slot.host_task; });
    if (closing_) return;
    if (slot.host_task) {
      RunHostTaskOf(slot, lock);
    } else {
      RunTaskOf(slot, lock);
    }
    HandOutWork(&slot);
  }
}

void ResourceManager::RunHostTaskOf(ThreadSlot& slot, Lock& lock) {
  const HostTask host_task = *std::exchange(slot.host_task, std::nullopt);
  lock.unlock();
  const double start = Now();
  host_task.run();
  lock.lock();
  time_log_.AddHostTask(host_task.timing_key, host_task.name, slot.number, start, Now() - start);
  slot.is_idle = true;
  lock.unlock();
  host_task.ended();
  lock.lock();
}

// After a failure the stage's other tasks still pass through here, but do nothing.
void ResourceManager::RunTaskOf(ThreadSlot& slot, Lock& lock) {
  const Assignment assignment = *std::exchange(slot.assignment, std::nullopt);
  ReadyTask task = assignment.task;
  Tile& tile = tiles_.at(task.tile);
  task.step -= tile.values.first_cost();
  TaskLog log;
  if (!tile.error) {
    lock.unlock();
    std::exception_ptr error;
    try {
      tile.values.Run(task.step, slot.processor, log);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!tile.error) tile.error = error;
  }

  slot.is_idle = true;
  scheduler_->Finish(assignment, log.seconds, Now());
  for (const TaskLog::Entry& entry : log.entries) {
    time_log_.AddTask(tile.values, task, entry, slot.processor, slot.number);
    if (entry.phase != Phase::kCompute) scheduler_->costs().LearnCopy(entry.processor, entry.bytes, entry.seconds);
  }
  if (log.seconds) health_[slot.processor].shortages = 0;
  for (const TaskLog::Fault& fault : log.faults) NoteFault(fault);
  const bool device_gave_up = !log.seconds && !tile.error;
  if (device_gave_up) return Push(task.tile, task.step, Only(kCores));
  Conclude(task, slot, lock);
}

void ResourceManager::NoteFault(const TaskLog::Fault& fault) {
  constexpr int kMostShortages = 16;
  Health& health = health_[fault.accelerator];
  if (!fault.is_out_of_memory || ++health.shortages == kMostShortages) scheduler_->Retire(fault.accelerator);
  if (std::exchange(health.has_warned, true)) return;
  const DeviceInfo& device = processors_.accelerators[fault.accelerator - 1]->info();
  log::Warning(
      "{} device {}: {}. The CPU does {}, and the results are the same", device.backend, device.name, fault.what,
      fault.is_out_of_memory ? "what does not fit, which a smaller --tile-size would avoid" : "its work from here on");
}

void ResourceManager::Conclude(const ReadyTask& task, ThreadSlot& slot, Lock& lock) {
  Tile& tile = tiles_.at(task.tile);
  const bool is_recorded = task.step == tile.values.RecordStep();
  if (!is_recorded) {
    Release(task, tile);
    if (--tile.unfinished > 0) return;
    if (tile.stage >= tile.values.plan().steps.back().stage) return Push(task.tile, tile.values.RecordStep());
  }
  const StageEnded ended = std::move(tile.ended);
  const std::exception_ptr error = tile.error;
  decltype(tiles_)::node_type leaving;
  decltype(TileWork::next) next;
  if (is_recorded || error) {
    next = tile.values.next();
    leaving = tiles_.extract(task.tile);
    scheduler_->Forget(task.tile);
  }
  HandOutWork(&slot);
  lock.unlock();
  leaving = {};  // its memory is free before anyone hears that there is room for another
  if (next) {
    RunBranch(
        task.tile, [&] { return std::exchange(next, {})(error); }, ended);
  } else {
    ended(error);
  }
  lock.lock();
}

void ResourceManager::RunBranch(uint64_t key, const std::function<TileWork()>& make, const StageEnded& ended) try {
  Admit(key, make());
  RunStage(key, kAllStages, ended);
} catch (...) {
  ended(std::current_exception());
}

// Frees what nobody will read any more, and readies the tasks that waited for this one.
void ResourceManager::Release(const ReadyTask& task, Tile& tile) {
  const std::vector<Plan::Step>& steps = tile.values.plan().steps;
  for (const int need : steps[task.step].needs) {
    if (--tile.readers[need] == 0) tile.values.Drop(need);
  }
  if (tile.readers[task.step] == 0) tile.values.Drop(task.step);
  for (int later = task.step + 1; later < std::ssize(steps); ++later) {
    const auto uses = static_cast<int>(std::ranges::count(steps[later].needs, task.step));
    tile.awaited[later] -= uses;
    if (uses > 0 && tile.awaited[later] == 0 && tile.IsInStage(later)) Push(task.tile, later);
  }
}

}  // namespace slidemill
