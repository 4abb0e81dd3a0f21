// From the options to the pipeline and the slides that a command works on. All of it throws UsageError.
#pragma once

#include "api/job.h"
#include "core/memory_limit.h"
#include "core/slide_row.h"
#include "pipeline/pipeline.h"
#include "results/folders.h"

namespace slidemill {

// Gives the file of --roi to the slides that have none from a manifest.
void GiveRegions(const std::string& file, MemoryLimit memory, Cohort& cohort);

// Gives the slides that have no such file yet what was drawn on them for that purpose, in the viewer of a run.
void GiveDrawings(const JobFolder& run, const char* purpose, std::string SlideInput::*file, Cohort& cohort);

PipelineSource SourceOf(const JobOptions& options);

// A slide keeps its regions and its label image only if the pipeline has a use for them. It shows the warnings of both.
Cohort CohortOf(const JobOptions& options, const PipelineFile& file, MemoryLimit memory = {});

void RequireWithin(std::string_view name, std::optional<double> value, double least, double most);
void RequirePossibleMpp(std::optional<double> mpp);

}  // namespace slidemill
