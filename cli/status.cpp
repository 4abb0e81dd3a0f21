// `slidemill status`
#include "cli/commands.h"
#include "cli/progress.h"
#include "results/folders.h"

namespace slidemill {

int StatusCommand(const std::string& out) {
  const JobStatus status = StatusOfJob(out);
  if (status.state == "stopped") {
    fmt::print("state:    stopped ({}); run the same command again to go on\n", status.stop_reason);
  } else {
    fmt::print("state:    {}\n", status.state);
  }
  fmt::print("started:  {}, and has run for {}\n", status.started, DescribeDuration(status.seconds));
  fmt::print("progress: {}\n", DescribeProgress(status.progress, status.state == "running" ? status.seconds : 0));
  fmt::print("results:  {}; see {}\n", DescribeSlides(status), JobFolder{out}.SlideTable().string());
  return kExitDone;
}

}  // namespace slidemill
