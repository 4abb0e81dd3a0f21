#include "manager/supervise.h"

#include <array>
#include <ctime>

#include "core/clock.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stop_signal.h"
#include "results/report.h"

namespace slidemill {
namespace {

// In seconds.
constexpr double kTick = 0.1;
constexpr double kGrace = 5;  // for the tasks in flight at a stop, and for the workers' last words
constexpr double kShortestSavePeriod = 1;
constexpr double kShareForSaving = 0.01;  // of the manager's time, which the table of a large cohort would exceed

std::string UtcNow() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

class Supervisor {
 public:
  Supervisor(Post& post, const Commission& commission)
      : post_(post),
        commission_(commission),
        folder_{commission.job.out},
        deaths_(folder_.Deaths(), [this] { CheckClaim(); }),
        graph_(commission.cohort, commission.job.outputs, deaths_,
               {[this](int slide) { Announce(slide); }, [this] { Save("running"); }}),
        manager_(graph_, commission.pipeline.StageTasksPerTile(), post.ranks(), commission.job.worker_timeout, start_,
                 [&post](int worker, Order order) { post.Send(worker, std::move(order)); }) {}

  JobEnd Run(const std::function<void(const Progress&, double)>& show) {
    Save("running");
    for (int worker = 0; worker < post_.ranks(); ++worker) post_.Send(worker, commission_.job);
    Listen([&] { return graph_.IsDone() || !manager_.stop_reason().empty(); },
           [&] {
             show(graph_.progress(), Now() - start_);
             if (Now() >= next_save_) Save("running");
           });
    if (!graph_.IsDone()) {
      Save("stopped");  // at once, since a launcher may follow up with SIGKILL
      ListenBriefly([&] { return !manager_.HasTasksInFlight(); });
    }

    for (int worker = 0; worker < post_.ranks(); ++worker) post_.Send(worker, Dismissal{});
    ListenBriefly([&] {
      return std::ranges::all_of(manager_.workers(),
                                 [](const WorkerState& worker) { return worker.has_left || worker.is_lost; });
    });
    Trace([&] { trace_->Publish(); });
    const char* state = graph_.IsDone() ? "done" : "stopped";
    const bool is_saved = Save(state, true);
    if (is_saved) Report();
    return {StatusNow(is_saved ? state : "stopped"), std::ranges::all_of(manager_.workers(), &WorkerState::has_left)};
  }

 private:
  void Listen(const std::function<bool()>& until, const std::function<void()>& on_tick) {
    for (double next_tick = Now() + kTick; !until();) {
      if (StopSignal() != nullptr) manager_.Stop(fmt::format("it received {}", StopSignal()));
      if (const auto letter = post_.NextReport(kTick)) {
        manager_.Handle(letter->worker, letter->report, Now());
        if (const auto* heartbeat = std::get_if<Heartbeat>(&letter->report))
          Trace([&] { trace_->Add(letter->worker, heartbeat->trace); });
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

  // It only shows what the other files hold, and the same command makes it again.
  void Report() const try {
    PublishReport(folder_, commission_.cohort, graph_.rows());
  } catch (const std::runtime_error& error) {
    log::Warning("there is no report: {}", error.what());
  }

  // A trace is not worth the job.
  void Trace(const std::function<void()>& write) try {
    if (trace_ != nullptr) write();
  } catch (const OutputError& error) {
    log::Warning("the trace is given up: {}", error.what());
    trace_ = nullptr;
  }

  void Announce(int slide) const {
    const SlideRow& row = graph_.rows()[slide];
    const std::string& id = commission_.cohort.slides[slide].id;
    if (row.status == Status::kFailed) return log::Write(log::Level::kError, fmt::format("{}: {}", id, row.message));
    log::Info("{}: {}{}", id, NameOf(row.status), row.objects ? fmt::format(", {} objects", *row.objects) : "");
    if (!row.message.empty()) log::Warning("{}: {}", id, row.message);
  }

  RunStatus StatusNow(const std::string& state) const {
    RunStatus status{state,          state == "stopped" ? manager_.stop_reason() : "",
                     started_,       commission_.job.fingerprint,
                     Now() - start_, graph_.progress()};
    for (const SlideRow& row : graph_.rows()) {
      ++status.slides[std::string(NameOf(row.status))];
      status.objects += row.objects.value_or(0);
    }
    return status;
  }

  void CheckClaim() const { folder_.CheckHeldBy(commission_.job.token); }

  // The checksum in run.json must be the table's at every moment. So it goes before the table changes, and comes after
  // the last change.
  void WriteTableAndRecord(RunStatus status, bool is_last, DraftFile::Safety safety) const {
    CheckClaim();
    DraftFile table(folder_.SlideTable());
    table.Append(FormatSlideTable(commission_.cohort, graph_.rows()));
    if (is_last) {
      status.table_checksum = table.Checksum();
      table.Publish(safety);
      WriteRunRecord(commission_, status, manager_, safety);
    } else {
      WriteRunRecord(commission_, status, manager_, safety);
      table.Publish(safety);
    }
  }

  // If it cannot, the job stops.
  bool Save(const std::string& state, bool is_last = false) {
    const double begun = Now();
    const bool is_final = state != "running";
    const auto safety = is_final ? DraftFile::Safety::kDurable : DraftFile::Safety::kAtomic;
    bool is_saved = true;
    try {
      WriteTableAndRecord(StatusNow(state), is_last, safety);
      if (is_final) deaths_.Tidy();
    } catch (const OutputError& error) {
      manager_.Stop(error.what());
      is_saved = false;
    }
    next_save_ = Now() + std::max(kShortestSavePeriod, (Now() - begun) / kShareForSaving);
    return is_saved;
  }

  Post& post_;
  const Commission& commission_;
  JobFolder folder_;
  TraceFile* trace_ = commission_.trace.get();
  double start_ = Now();
  std::string started_ = UtcNow();
  double next_save_ = 0;
  DeathLedger deaths_;
  TaskGraph graph_;
  Manager manager_;
};

}  // namespace

JobEnd Supervise(Post& post, const Commission& commission, const std::function<void(const Progress&, double)>& show) {
  return Supervisor(post, commission).Run(show);
}

}  // namespace slidemill
