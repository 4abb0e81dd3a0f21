// How a job stands to the one that its output folder says was stopped.
#pragma once

#include "api/job_spec.h"

namespace slidemill {

// Whether another release began the same analysis in the folder, and did not finish. `pipeline` is as the user named
// it.
bool WasStoppedByOtherRelease(const JobSpec& spec, const std::string& pipeline);

// Whether the stopped job had this very command, with --overwrite, and so has already discarded what was stale.
bool WasStoppedWhileOverwriting(const JobSpec& spec);

}  // namespace slidemill
