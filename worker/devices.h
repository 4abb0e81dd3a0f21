// Opens a rank's share of the node's accelerators.
#pragma once

#include "transport/mailbox.h"
#include "worker/resource_manager/resource_manager.h"

namespace slidemill {

struct OpenedDevices {
  Accelerators accelerators;
  std::string mistake;                // if a kind of device that the words name is missing or does not open
  std::vector<std::string> warnings;  // about that and every other GPU that cannot be used; each goes on from "rank N"
};

// `words` are those of --devices. All ranks call it together.
OpenedDevices OpenAccelerators(Mailbox& mailbox, const std::vector<std::string>& words);

// Throws UsageError if a step is pinned to a kind of device that is not among these.
void CheckPinnedDevices(const Pipeline& pipeline, const Accelerators& accelerators);

}  // namespace slidemill
