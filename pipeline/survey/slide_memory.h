// Holds a slide to --memory. The job has chosen its tile size for a typical slide, but this one's labels, regions,
// strips or width may need more.
#pragma once

#include "pipeline/survey/imported_labels.h"
#include "pipeline/survey/slide_files.h"

namespace slidemill {

// A worker keeps so many slides open, beyond those that its tasks are using.
inline constexpr int kSlidesKeptOpen = 3;

// Halves the survey's tile size, with a warning, until all fits. Throws SlideError if no size does.
void FitTilesToMemory(const SlideFiles& files, const Plan& plan, const std::optional<LabelCensus>& labels,
                      Survey& survey);

}  // namespace slidemill
