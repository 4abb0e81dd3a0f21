// run.json: what was run, where, and how far it has come.
#pragma once

#include "manager/manager.h"
#include "manager/trace_file.h"
#include "results/outputs.h"

namespace slidemill {

// What rank 0 knows before any work.
struct Commission {
  Job job;
  Pipeline pipeline;
  Cohort cohort;
  std::vector<std::string> command;
  std::shared_ptr<TraceFile> trace;   // if one is kept
  std::vector<std::string> warnings;  // that concern no single slide
};

// As much of run.json as the progress line and `slidemill status` show.
struct RunStatus {
  std::string state;  // running, done or stopped
  std::string stop_reason;
  std::string started;
  std::string pipeline_fingerprint;
  double seconds = 0;
  Progress progress;
  std::map<std::string, int> slides;  // by status
  int64_t objects = 0;
  std::string table_checksum;  // of slides.csv, once the job has written that for the last time
};

// Throws OutputError.
void WriteRunRecord(const Commission& commission, const RunStatus& status, const Manager& manager,
                    DraftFile::Safety safety);

// Nothing unless the folder holds a run.json of ours.
std::optional<RunStatus> ReadRunStatus(const JobFolder& folder);

}  // namespace slidemill
