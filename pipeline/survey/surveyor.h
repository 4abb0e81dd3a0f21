// Takes a slide's survey: its scale, its tissue, and the statistics that steps have left to it.
#pragma once

#include "pipeline/survey/found_tissue.h"
#include "pipeline/survey/slide_files.h"

namespace slidemill {

// Throws SlideError for a file that ends early, unless damage is skipped.
void CheckIsWhole(const SlideInfo& info, bool skip_damaged);

// `survey` comes with what the job has decided: its origin, outputs, tile size and `skip_damaged`.
// Nothing that is added, but `cores`, depends on the tile size, which it lowers if the memory calls for that.
// Throws SlideError, or UsageError for a size that the scale spoils.
Survey TakeSurvey(const SlideFiles& files, const Pipeline& pipeline, Survey survey, KnownTissue& known);

// The pipeline at the survey's scale, with the survey's estimates.
Plan PlanFor(const Pipeline& pipeline, const Survey& survey);

}  // namespace slidemill
