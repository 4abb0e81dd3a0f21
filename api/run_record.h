// run.json: what was run, where, and how far it has come.
#pragma once

#include "api/job.h"
#include "api/job_spec.h"
#include "manager/manager.h"
#include "results/folders.h"

namespace slidemill {

// Throws OutputError.
void WriteRunRecord(const JobSpec& spec, const JobStatus& status, const Manager& manager, DraftFile::Safety safety);

// Nothing unless the folder holds a run.json of ours.
std::optional<JobStatus> ReadJobStatus(const JobFolder& folder);

}  // namespace slidemill
