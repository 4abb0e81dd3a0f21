// Checks a job's options, and settles all that they leave open.
#pragma once

#include "api/job.h"
#include "manager/task_graph.h"
#include "pipeline/pipeline.h"
#include "worker/resources.h"

namespace slidemill {

// What rank 0 knows before any work.
struct JobSpec {
  Job job;
  PipelineFile pipeline;
  Cohort cohort;
  std::vector<std::string> command;
  std::vector<std::string> warnings;   // that concern no single slide
  std::vector<size_t> report_columns;  // of the cohort
};

// The words of --write, or the pipeline's usual ones if there are none. Throws UsageError.
std::vector<std::string> ChooseOutputs(std::vector<std::string> words, const Pipeline& pipeline);

// Changes no file. Throws UsageError.
JobSpec SpecifyJob(const JobOptions& options, const Resources& resources);

// All that the manager knows of the pipeline.
std::vector<PassShape> ShapesOfPasses(const PipelineFile& file);

}  // namespace slidemill
