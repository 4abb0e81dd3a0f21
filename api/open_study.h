// Reads what an output folder says of its slides as a whole.
#pragma once

#include "study/stored_study.h"

namespace slidemill {

// The slides of slides.csv come first, in its order, and any that earlier jobs have left follow, by id. Throws
// UsageError if there are none.
StoredStudy OpenStudy(const Path& out);

// The slides of an earlier run as inputs, with its manifest's columns. Each has the file of the run's regions in
// `earlier_roi`, if that is still there, and the warnings tell if it is not.
Cohort CohortOfStudy(const StoredStudy& study);

}  // namespace slidemill
