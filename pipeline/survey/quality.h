// The part of the survey that asks whether a slide is fit for the pipeline: its stain, and its focus.
#pragma once

#include "pipeline/survey/slide_files.h"

namespace slidemill {

inline constexpr double kMuchBlur = 0.2;  // From this share on, a slide gets a warning.
inline constexpr std::string_view kOtherStainWarning = "the stain looks like";

// Fills in the survey's stain and blur, with warnings. With `exclude_blur`, it takes what is blurred out of the
// survey's tissue and out of `solid`.
void SurveyQuality(const SlideFiles& files, const Pipeline& pipeline, Color glass, TissueMask& solid, Survey& survey);

}  // namespace slidemill
