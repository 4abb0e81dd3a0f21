#include "manager/manager.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/log.h"

namespace slidemill {
namespace {

bool HasRoom(const WorkerState& worker) { return !worker.is_lost && std::ssize(worker.leases) < worker.hello.window; }

// A worker that has not said hello yet may still do so.
bool CanWork(const WorkerState& worker) {
  const auto stuck = std::ranges::count_if(worker.leases, [](const auto& entry) { return entry.second.is_revoked; });
  return !worker.is_lost && !worker.has_left && stuck < std::max(worker.hello.window, 1);
}

}  // namespace

Manager::Manager(TaskGraph& graph, int workers, double worker_timeout, double now, Send send)
    : graph_(graph),
      timeout_(worker_timeout),
      start_(now),
      last_check_(now),
      send_(std::move(send)),
      workers_(workers, {.last_heard = now}) {}

void Manager::Handle(int worker, const Report& report, double now) {
  WorkerState& state = workers_[worker];
  state.last_heard = now;
  if (std::exchange(state.is_lost, false)) NoteIncident(worker, "is back", now);
  if (const auto* hello = std::get_if<Hello>(&report)) {
    state.hello = *hello;
    slots_ += hello->window;
    ++started_workers_;
    for (const std::string& warning : hello->warnings) NoteIncident(worker, warning, now);
  } else if (const auto* failure = std::get_if<CannotStart>(&report)) {
    state.has_left = true;
    NoteIncident(worker, "cannot start: " + failure->reason, now);
    if (std::ranges::none_of(workers_, CanWork)) Stop("no worker could start: " + failure->reason);
  } else if (const auto* outcome = std::get_if<Outcome>(&report)) {
    HandleOutcome(worker, *outcome, now);
  } else {
    const auto& heartbeat = std::get<Heartbeat>(report);
    state.timings = heartbeat.timings;
    state.has_left = heartbeat.is_last;
    if (heartbeat.models_have_answered) {
      for (auto& [number, lease] : state.leases)
        lease.deadline = std::max(lease.deadline, now + timeout_ * kStagePatience);
    }
    if (!heartbeat.stop_reason.empty()) Stop(heartbeat.stop_reason);
    if (!heartbeat.is_last) send_(worker, HeartbeatReply{});
  }
  Enqueue(worker);
  Dispatch(now);
}

// A tile's later stages go to the worker that holds its data, even if the lease has been revoked: that frees the
// worker's memory, and a second record of a tile does no harm.
void Manager::HandleOutcome(int worker, const Outcome& outcome, double now) {
  WorkerState& state = workers_[worker];
  WorkerState::Lease& lease = state.leases.at(outcome.lease);
  const PassShape& shape = graph_.ShapeOf(lease.task);
  const bool is_completed = std::holds_alternative<Completed>(outcome.result);
  if (is_completed && ++lease.stage < shape.stages) return Issue(worker, outcome.lease, now);

  const WorkerState::Lease ended = state.leases.extract(outcome.lease).mapped();
  if (ended.is_revoked) return;
  --in_flight_;
  if (const auto* failure = std::get_if<Failure>(&outcome.result); failure != nullptr && failure->stops_job) {
    Stop(failure->reason);
    return graph_.Lose({ended.task});
  }
  if (is_completed && shape.is_of_tiles) ++state.tiles;
  graph_.Complete(ended.task, outcome.result);
}

void Manager::Enqueue(int worker) {
  if (HasRoom(workers_[worker]) && !std::exchange(workers_[worker].is_queued, true)) waiting_workers_.push_back(worker);
}

// One task to each worker in turn, so that a few tiles spread over the ranks.
void Manager::Dispatch(double now) {
  while (!waiting_workers_.empty()) {
    const int worker = waiting_workers_.front();
    WorkerState& state = workers_[worker];
    if (HasRoom(state)) {
      const std::optional<TaskId> task = graph_.Next(worker, slots_);
      if (!task) return;
      ++in_flight_;
      state.leases[next_lease_] = {*task};
      Issue(worker, next_lease_++, now);
    }
    waiting_workers_.pop_front();
    state.is_queued = false;
    Enqueue(worker);
  }
}

void Manager::Issue(int worker, uint64_t number, double now) {
  WorkerState::Lease& lease = workers_[worker].leases.at(number);
  lease.deadline = now + timeout_ * (graph_.ShapeOf(lease.task).is_of_tiles ? kStagePatience : kOtherPatience);
  // The first tasks go out before all workers have said hello, and those are taken to be like the others.
  const int64_t foreseen_slots = slots_ * std::ssize(workers_) / started_workers_;
  Task task = graph_.TaskFor(lease.task, static_cast<int>(foreseen_slots));
  task.lease = number;
  task.stage = lease.stage;
  send_(worker, std::move(task));
}

void Manager::CheckDeadlines(double now) {
  // If we ourselves were away, as in a suspended job, that time counts against nobody.
  constexpr double kLongestUsualGap = 1;
  const double away = std::max(0.0, now - std::exchange(last_check_, now) - kLongestUsualGap);
  for (int worker = 0; worker < std::ssize(workers_); ++worker) {
    WorkerState& state = workers_[worker];
    state.last_heard += away;
    for (auto& [number, lease] : state.leases) lease.deadline += away;
    if (state.is_lost || state.has_left) continue;
    if (now - state.last_heard > timeout_) {
      state.is_lost = true;
      const size_t count = Revoke(worker, std::numeric_limits<double>::infinity());
      NoteIncident(
          worker,
          fmt::format("is lost: it has been silent for {:g} s; its {} task(s) go to other workers", timeout_, count),
          now);
    } else if (const size_t count = Revoke(worker, now); count > 0) {
      NoteIncident(worker, fmt::format("hangs: {} task(s) are past their deadline and are handed out again", count),
                   now);
    }
  }
  if (!graph_.IsDone() && std::ranges::none_of(workers_, CanWork)) Stop("no worker is left");
  Dispatch(now);
}

size_t Manager::Revoke(int worker, double deadlines_before) {
  std::vector<TaskId> tasks;
  for (auto& [number, lease] : workers_[worker].leases) {
    if (lease.deadline < deadlines_before && !std::exchange(lease.is_revoked, true)) tasks.push_back(lease.task);
  }
  in_flight_ -= static_cast<int>(tasks.size());
  graph_.Lose(tasks);
  return tasks.size();
}

void Manager::Stop(const std::string& reason) {
  if (!stop_reason_.empty()) return;
  stop_reason_ = reason;
  graph_.StopInGoodOrder();
}

void Manager::NoteIncident(int worker, std::string what, double now) {
  log::Warning("rank {} {}", worker, what);
  incidents_.push_back({now - start_, worker, std::move(what)});
}

}  // namespace slidemill
