// The part of the survey that regions add: their areas, and the parts of the tiles that they need.
#pragma once

#include "pipeline/survey/slide_files.h"

namespace slidemill {

// `solid` is the tissue without its margin. Throws SlideError if no region lies on the slide.
void SurveyRegions(const SlideFiles& files, const Plan& plan, const TissueMask& solid, Survey& survey);

}  // namespace slidemill
