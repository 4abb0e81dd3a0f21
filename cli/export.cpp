// `slidemill export`
#include "cli/commands.h"
#include "cli/console.h"

namespace slidemill {

int ExportCommand(const std::string& out, const ExportOptions& options) try {
  const Results results(out);
  const ExportCounts counts = results.Export(options, console::Write);
  fmt::print("exported {} of {} slide(s) in {}\n", counts.exported, results.slides().size(), out);
  return counts.failed > 0 || counts.exported == 0 ? kExitSlideFailed : kExitDone;
} catch (const OutputError& error) {
  log::Error("the export has stopped early: {}. No result is lost; run the same command again", error.what());
  return kExitStopped;
}

}  // namespace slidemill
