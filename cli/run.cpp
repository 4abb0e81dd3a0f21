// `slidemill run`: gives a job the process's signals, its terminal and its MPI.
#include <cstdio>

#include "api/sweep.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/stop_signal.h"
#include "results/folders.h"
#include "transport/launch.h"

namespace slidemill {
namespace {

JobResult RunWithConsole(const JobOptions& options, std::shared_ptr<Communicator> communicator) {
  ProgressDisplay display;
  const JobCallbacks callbacks{
      .on_message = console::Write,
      .on_progress = [&display](const Progress& progress, double seconds) { display.Show(progress, seconds); },
      .stop_reason = [] { return StopSignal() != nullptr ? fmt::format("it received {}", StopSignal()) : ""; }};
  return RunJob(options, callbacks, std::move(communicator));
}

// Ends all ranks without waiting for any.
[[noreturn]] void Abort(Communicator* communicator, int exit_code) {
  std::fflush(nullptr);
  if (communicator != nullptr) communicator->Abort(exit_code);
  std::_Exit(exit_code);
}

}  // namespace

int RunCommand(const JobOptions& options, Epilogue epilogue) {
  CatchStopSignals();
  std::shared_ptr<Communicator> communicator;
  try {
    communicator = JoinMpi();
  } catch (const UsageError& error) {  // No process can count on rank 0 to tell of this.
    log::Error("{}", error.what());
    return kExitBadUsage;
  }
  const auto [status, all_ranks_left] = RunWithConsole(options, communicator);

  // Any other code from another rank would make the launcher abort the job.
  int exit_code = kExitDone;
  if (status.state != "done") {
    log::Error("the job has stopped early: {}. What is finished is kept; run the same command again to go on",
               status.stop_reason);
    exit_code = kExitStopped;
  } else if (communicator == nullptr || communicator->rank() == 0) {
    const JobFolder folder{options.out};
    if (epilogue == Epilogue::kSummary) {
      fmt::print("{}{} in {}; see {} and {}\n", options.sweep ? "over all values: " : "", DescribeSlides(status),
                 DescribeDuration(status.seconds),
                 (options.sweep ? folder.path / Sweep::kTableName : folder.SlideTable()).string(),
                 (options.sweep ? folder.path / Sweep::kPageName : folder.Report()).string());
    }
    if (status.slides.contains("failed")) exit_code = kExitSlideFailed;
  }
  if (!all_ranks_left) Abort(communicator.get(), exit_code);
  return exit_code;
}

}  // namespace slidemill
