// `slidemill preview`
#include "api/preview.h"

#include "cli/commands.h"

namespace slidemill {

int PreviewCommand(const JobOptions& options, const Rect& wanted) {
  const auto [page, objects] = PreviewRegion(options, wanted);
  fmt::print("{}see {}\n", objects ? fmt::format("{} objects; ", *objects) : "", page.string());
  return kExitDone;
}

}  // namespace slidemill
