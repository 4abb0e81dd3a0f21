// Rank 0's loop. It feeds the manager with reports and the time, and tells an observer how the job goes.
#pragma once

#include "manager/manager.h"
#include "transport/mailbox.h"

namespace slidemill {

// Only the thread of Supervise calls it.
class Observer {
 public:
  enum class Moment : uint8_t {
    kRunning,
    kStopping,  // Tasks are still in flight, and the process may be killed before they end.
    kEnded,
  };

  virtual ~Observer() = default;

  // Why the job should stop, or an empty text.
  virtual std::string StopReason() = 0;
  // Called a few times a second.
  virtual void OnProgress(const Progress& progress) = 0;
  virtual void OnSlideEnded(int slide, const SlideRow& row) = 0;
  virtual void OnTrace(int worker, const std::vector<TraceSpan>& spans) = 0;
  // Writes down how far the job has come. If it throws OutputError, the job stops.
  virtual void Save(Moment moment, const TaskGraph& graph, const Manager& manager) = 0;
};

struct JobEnd {
  std::string stop_reason;      // Empty if every slide has ended, and that is saved.
  bool all_ranks_left = false;  // If they have not, waiting for them might never end.
};

// Runs until every slide has ended or the job is stopped, and then shuts the workers down.
JobEnd Supervise(Mailbox& mailbox, const Job& job, const Cohort& cohort, std::vector<PassShape> passes,
                 CrashCounts& crashes, Observer& observer);

}  // namespace slidemill
