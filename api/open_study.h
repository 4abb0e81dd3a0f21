// Reads what an output folder says of its slides as a whole.
#pragma once

#include "study/stored_study.h"

namespace slidemill {

// The slides of slides.csv come first, in its order, and any that earlier jobs have left follow, by id. Throws
// UsageError if there are none.
StoredStudy OpenStudy(const Path& out);

// The slides of an earlier run as inputs, with its manifest's columns. Each has the run's regions in `earlier_roi`:
// as it stored them, or else in their own file. The warnings tell if neither is there.
Cohort CohortOfStudy(const StoredStudy& study);

}  // namespace slidemill
