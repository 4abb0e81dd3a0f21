// `slidemill register`
#include "api/registration.h"

#include "cli/commands.h"
#include "cli/console.h"

namespace slidemill {

int RegisterCommand(const RegistrationOptions& options) {
  int exit_code = kExitDone;
  for (const auto& [id, reference, has_failed, message, error] : RegisterSections(options, console::Write)) {
    if (has_failed) {
      log::Error("{}: {}", id, message);
      exit_code = kExitSlideFailed;
    } else if (id != reference) {
      log::Info("{}: aligned to {}, with an error of about {:.0f} um", id, reference, error.value_or(0));
      if (!message.empty()) log::Warning("{}: {}", id, message);
    }
  }
  fmt::print(
      "check the sections in {0}/index.html or with `slidemill view {0}`, and then run a pipeline on "
      "{0}/manifest.csv\n",
      options.out);
  return exit_code;
}

}  // namespace slidemill
