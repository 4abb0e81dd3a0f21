// `slidemill status`
#include "cli/commands.h"
#include "cli/progress.h"
#include "core/error.h"
#include "manager/claim.h"

namespace slidemill {

int StatusCommand(const std::string& out) {
  const JobFolder folder{out};
  const bool is_alive = IsClaimed(folder);  // first, or a job that ends just now would look killed
  const std::optional<RunStatus> status = ReadRunStatus(folder);
  if (!status) throw UsageError("there is no job in {}: it holds no run.json of slidemill's", out);
  const bool is_running = status->state == "running" && is_alive;
  std::string state = status->state;
  if (!is_running && state != "done") {
    state = fmt::format("stopped ({}); run the same command again to go on",
                        status->state == "running" ? "it was killed" : status->stop_reason);
  }
  fmt::print("state:    {}\n", state);
  fmt::print("started:  {}, and has run for {}\n", status->started, DescribeDuration(status->seconds));
  fmt::print("progress: {}\n", DescribeProgress(status->progress, is_running ? status->seconds : 0));
  fmt::print("results:  {}; see {}\n", DescribeSlides(*status), folder.SlideTable().string());
  return kExitDone;
}

}  // namespace slidemill
