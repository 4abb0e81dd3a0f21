// The survey's part for a slide that comes with a label image.
#pragma once

#include "pipeline/survey/imported_labels.h"
#include "pipeline/survey/slide_files.h"

namespace slidemill {

// The labels' scale becomes that of the analysis. Throws SlideError.
LabelCensus SurveyLabels(const SlideFiles& files, const Pipeline& pipeline, Survey& survey);

}  // namespace slidemill
