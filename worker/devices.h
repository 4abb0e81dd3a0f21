// Opens a rank's share of the node's accelerators.
#pragma once

#include "transport/post.h"
#include "worker/resource_manager/resource_manager.h"

namespace slidemill {

// `words` are those of --devices. All ranks call it together. If something that the words name is missing or does
// not open, `trouble` says so. A GPU that nobody asked for costs only a warning.
Accelerators OpenAccelerators(Post& post, const std::vector<std::string>& words, std::string& trouble);

// Throws UsageError if a step is pinned to a kind of device that is not among these.
void CheckPinnedDevices(const Pipeline& pipeline, const Accelerators& accelerators);

}  // namespace slidemill
