#include "manager/supervise.h"

#include "core/clock.h"
#include "core/error.h"

namespace slidemill {
namespace {

using enum Observer::Moment;

// The three times are in seconds.
constexpr double kTick = 0.1;
constexpr double kGrace = 5;  // for the tasks in flight at a stop, and for the workers' last heartbeats
constexpr double kShortestSavePeriod = 1;
constexpr double kShareForSaving = 0.01;  // of the manager's time, which the table of a large cohort would exceed

class Supervisor {
 public:
  Supervisor(Mailbox& mailbox, const Job& job, const Cohort& cohort, std::vector<PassShape> passes,
             CrashCounts& crashes, Observer& observer)
      : mailbox_(mailbox),
        job_(job),
        crashes_(crashes),
        observer_(observer),
        graph_(cohort, std::move(passes), crashes,
               {.slide_ended = [this](int slide) { observer_.OnSlideEnded(slide, graph_.rows()[slide]); },
                .before_last_try = [this] { Save(kRunning); }}),
        manager_(graph_, mailbox.ranks(), job.worker_timeout, Now(),
                 [&mailbox](int worker, Order order) { mailbox.Send(worker, std::move(order)); }) {}

  JobEnd Run() {
    Save(kRunning);
    SendToAll(job_);
    Listen([&] { return graph_.IsDone() || !manager_.stop_reason().empty(); },
           [&] {
             observer_.OnProgress(graph_.progress());
             if (Now() >= next_save_) Save(kRunning);
           });
    if (!graph_.IsDone()) {
      Save(kStopping);  // A launcher may follow up with SIGKILL.
      ListenBriefly([&] { return !manager_.HasTasksInFlight(); });
    }

    SendToAll(Shutdown{});
    const auto is_gone = [](const WorkerState& worker) { return worker.has_left || worker.is_lost; };
    ListenBriefly([&] { return std::ranges::all_of(manager_.workers(), is_gone); });
    const bool is_done = Save(kEnded) && graph_.IsDone();
    return {is_done ? "" : manager_.stop_reason(), std::ranges::all_of(manager_.workers(), &WorkerState::has_left)};
  }

 private:
  void SendToAll(const Order& order) {
    for (int worker = 0; worker < mailbox_.ranks(); ++worker) mailbox_.Send(worker, order);
  }

  void Listen(const std::function<bool()>& until, const std::function<void()>& on_tick) {
    for (double next_tick = Now() + kTick; !until();) {
      if (const std::string reason = observer_.StopReason(); !reason.empty()) manager_.Stop(reason);
      if (const auto envelope = mailbox_.NextReport(kTick)) {
        manager_.Handle(envelope->worker, envelope->report, Now());
        const auto* heartbeat = std::get_if<Heartbeat>(&envelope->report);
        if (heartbeat != nullptr) observer_.OnTrace(envelope->worker, heartbeat->trace);
      }
      if (Now() < next_tick) continue;
      manager_.CheckDeadlines(Now());
      on_tick();
      next_tick = Now() + kTick;
    }
  }

  void ListenBriefly(const std::function<bool()>& until) {
    Listen([&, deadline = Now() + kGrace] { return until() || Now() > deadline; }, [] {});
  }

  // Returns whether it could.
  bool Save(Observer::Moment moment) {
    const double begun = Now();
    bool is_saved = true;
    try {
      observer_.Save(moment, graph_, manager_);
      if (moment != kRunning) crashes_.Compact();
    } catch (const OutputError& error) {
      manager_.Stop(error.what());
      is_saved = false;
    }
    next_save_ = Now() + std::max(kShortestSavePeriod, (Now() - begun) / kShareForSaving);
    return is_saved;
  }

  Mailbox& mailbox_;
  const Job& job_;
  CrashCounts& crashes_;
  Observer& observer_;
  double next_save_ = 0;
  TaskGraph graph_;
  Manager manager_;
};

}  // namespace

JobEnd Supervise(Mailbox& mailbox, const Job& job, const Cohort& cohort, std::vector<PassShape> passes,
                 CrashCounts& crashes, Observer& observer) {
  return Supervisor(mailbox, job, cohort, std::move(passes), crashes, observer).Run();
}

}  // namespace slidemill
