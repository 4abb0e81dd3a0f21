// The pixels that `fit-pixels` learns from.
#pragma once

#include "study/fit/examples.h"

namespace slidemill {

// An example is a cell of pixels whose centre lies in one of the slide's regions, and has that region's class. A class
// with more than `most_of_class` gives an even sample, which depends only on the slides' ids and the cells' places.
// The resolution is in microns. Throws UsageError and SlideError.
Examples GatherPixelExamples(const Cohort& cohort, double resolution, size_t most_of_class);

}  // namespace slidemill
