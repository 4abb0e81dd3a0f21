// `slidemill tma`
#include "cli/commands.h"
#include "cli/console.h"

namespace slidemill {

int MicroarrayCommand(const MicroarrayOptions& options) {
  int exit_code = kExitDone;
  for (const auto& [id, has_failed, message, warnings] : FindCores(options, console::Write)) {
    if (has_failed) {
      log::Error("{}: {}", id, message);
      exit_code = kExitSlideFailed;
    } else {
      log::Info("{}: {}", id, message);
    }
    for (const std::string& warning : warnings) log::Warning("{}: {}", id, warning);
  }
  fmt::print(
      "check the names in {0}/index.html or with `slidemill view {0}`, and then run a pipeline on {0}/manifest.csv\n",
      options.out);
  return exit_code;
}

}  // namespace slidemill
