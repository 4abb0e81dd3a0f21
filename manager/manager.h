// Hands tasks to the workers that ask, and takes them back from those that are lost. It does no I/O and is told
// the time, so the same code runs in tests and in simulated time.
#pragma once

#include <functional>
#include <map>

#include "manager/task_graph.h"

namespace slidemill {

struct WorkerState {
  struct Lease {
    TaskId task;
    int stage = 0;
    double deadline = 0;
    bool is_revoked = false;  // Another worker has the task now, but this one may still report it.
  };

  Hello hello;
  std::map<uint64_t, Lease> leases;
  Timings timings;
  int64_t tiles = 0;
  double last_heard = 0;
  bool is_lost = false;
  bool has_left = false;
  bool is_queued = false;  // for work
};

// Something that run.json should tell.
struct Incident {
  double time;
  int rank;
  std::string what;
};

class Manager {
 public:
  using Send = std::function<void(int worker, Order order)>;

  // A tile's stage, and any other task, may take so many times the job's worker_timeout.
  static constexpr int kStagePatience = 20;
  static constexpr int kOtherPatience = 120;

  Manager(TaskGraph& graph, int workers, double worker_timeout, double now, Send send);

  void Handle(int worker, const Report& report, double now);
  // Call it at least once a second.
  void CheckDeadlines(double now);
  // Hands out nothing more, but for the later stages of the tiles that are under way.
  void Stop(const std::string& reason);

  const std::string& stop_reason() const { return stop_reason_; }  // empty while it goes on
  bool HasTasksInFlight() const { return in_flight_ > 0; }
  const std::vector<WorkerState>& workers() const { return workers_; }
  const std::vector<Incident>& incidents() const { return incidents_; }

 private:
  void HandleOutcome(int worker, const Outcome& outcome, double now);
  void Enqueue(int worker);
  void Dispatch(double now);
  void Issue(int worker, uint64_t number, double now);
  // Returns how many it took back.
  size_t Revoke(int worker, double deadlines_before);
  void NoteIncident(int worker, std::string what, double now);

  TaskGraph& graph_;
  double timeout_;
  double start_;
  double last_check_;
  Send send_;
  std::vector<WorkerState> workers_;
  std::deque<int> waiting_workers_;
  std::vector<Incident> incidents_;
  std::string stop_reason_;
  uint64_t next_lease_ = 1;
  int started_workers_ = 0;
  int slots_ = 0;
  int in_flight_ = 0;
};

}  // namespace slidemill
