// Takes a slide's survey: its scale, its tissue, and the statistics that steps have left to it.
#pragma once

#include "worker/slide_files.h"

namespace slidemill {

// `survey` comes with what the job has decided: its origin, outputs, tile size and `skip_damaged`.
// Nothing that is added, but `cores`, depends on the tile size. Throws SlideError, or UsageError for a size that the
// scale spoils.
Survey TakeSurvey(const SlideFiles& files, const Pipeline& pipeline, Survey survey);

// The pipeline at the survey's scale, with the survey's estimates.
Plan PlanFor(const Pipeline& pipeline, const Survey& survey);

}  // namespace slidemill
