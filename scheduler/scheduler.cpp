#include "scheduler/scheduler.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace slidemill {

Scheduler::Scheduler(int cores, CostModel costs)
    : cores_(cores),
      costs_(std::move(costs)),
      working_(~ProcessorSet{0} >> (kMostProcessors - costs_.processors())),
      accelerators_(costs_.processors()) {}

void Scheduler::Push(ReadyTask task) {
  if (const auto [entry, is_new] = tiles_.try_emplace(task.tile); is_new) {
    for (int step = 0; step < costs_.steps(); ++step) {
      entry->second.seconds_left +=
          entry->second.step_seconds.emplace_back(task.megapixels * costs_.Seconds(step, kCores));
    }
  }
  ready_.push_back(std::move(task));
}

// The accelerator that holds the fewest tasks chooses first.
std::optional<Assignment> Scheduler::Pop(double now, bool a_core_is_idle) {
  std::vector<int> order(costs_.processors() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(order, {}, [&](int accelerator) { return accelerators_[accelerator].tasks; });
  for (const int accelerator : order) {
    if (accelerators_[accelerator].tasks == Capacity(accelerator)) continue;
    if (std::optional<Assignment> assignment = Assign(accelerator, now, a_core_is_idle)) return assignment;
  }
  return a_core_is_idle ? Assign(kCores, now, true) : std::nullopt;
}

std::optional<Assignment> Scheduler::Assign(int processor, double now, bool a_core_is_idle) {
  const auto chosen = Choose(processor, now, a_core_is_idle);
  if (chosen == ready_.end()) return std::nullopt;
  Assignment assignment{*chosen, processor, Seconds(*chosen, processor)};
  costs_.Begin(chosen->step, processor);
  ready_.erase(chosen);
  if (processor != kCores) {
    Accelerator& state = accelerators_[processor];
    if (state.tasks++ == 0) state.since = now;
    state.expected_seconds += assignment.expected_seconds;
  }
  return assignment;
}

void Scheduler::Finish(const Assignment& assignment, std::optional<double> seconds, double now) {
  const auto& [task, processor, expected_seconds] = assignment;
  if (processor != kCores) {
    Accelerator& state = accelerators_[processor];
    state = {state.tasks - 1, state.expected_seconds - expected_seconds, now};
  }
  if (!seconds) return;
  costs_.Learn(task.step, processor, *seconds / task.megapixels);
  Tile& tile = tiles_.at(task.tile);
  tile.seconds_left -= tile.step_seconds[task.step];
}

ProcessorSet Scheduler::Candidates(const ReadyTask& task) const {
  return (task.allowed & working_) != 0 ? task.allowed & working_ : Only(kCores);
}

// From one accelerator to another, a value goes through the host.
double Scheduler::Seconds(const ReadyTask& task, int processor) const {
  double seconds = task.megapixels * costs_.Seconds(task.step, processor);
  for (const Residence* input : task.inputs) {
    const ProcessorSet holders = input->holders;
    if ((holders & Only(processor)) != 0 || holders == 0) continue;
    if ((holders & Only(kCores)) == 0) seconds += costs_.CopySeconds(std::countr_zero(holders), input->bytes);
    if (processor != kCores) seconds += costs_.CopySeconds(processor, input->bytes);
  }
  return seconds;
}

double Scheduler::Wait(int accelerator, double now) const {
  const Accelerator& state = accelerators_[accelerator];
  const int at_once = costs_.TasksAtOnce(accelerator);
  if (state.tasks < at_once) return 0;
  return std::abs(state.since + state.expected_seconds / at_once / at_once - now);  // the overdue go on as long again
}

// With more tiles than cores, each has only its share of one.
double Scheduler::SecondsLeft(uint64_t tile) const {
  return tiles_.at(tile).seconds_left * std::max(1.0, static_cast<double>(tiles_.size()) / cores_);
}

double Scheduler::SecondsOfBacklog() const {
  double seconds = 0;
  for (const auto& [key, tile] : tiles_) seconds += tile.seconds_left;
  return seconds / cores_;
}

}  // namespace slidemill
