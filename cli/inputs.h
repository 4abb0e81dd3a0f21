// From the flags to the pipeline and the slides that a command works on. Both throw UsageError.
#pragma once

#include "cli/commands.h"
#include "core/memory_limit.h"
#include "pipeline/pipeline.h"
#include "results/slide_row.h"

namespace slidemill {

PipelineSource SourceOf(const RunOptions& options);

// A slide keeps its regions and its label image only if the pipeline has a use for them. It shows the warnings of both.
Cohort CohortOf(const RunOptions& options, const Pipeline& pipeline, MemoryLimit memory = {});

}  // namespace slidemill
