// The arguments that steps leave to the survey, such as a threshold or the colour of the glass.
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/survey/slide_files.h"
#include "pipeline/survey/survey.h"

namespace slidemill {

// The glass of the slide itself, if a step asks for it and the slide shows any. The survey must have its tissue.
std::optional<Color> FindGlass(const SlideFiles& files, const Pipeline& pipeline, const TissueMask& solid,
                               const Survey& survey);

// Fills in the survey's estimates. `glass` is what FindGlass has given.
void EstimateArguments(const SlideFiles& files, const Pipeline& pipeline, const TissueMask& solid,
                       std::optional<Color> glass, Survey& survey);

}  // namespace slidemill
