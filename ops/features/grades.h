// Grades, such as those of an H-score: what their cut-offs are called, and what a slide gets from their counts.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// The counts are by grade, from negative up. Only four grades have an H-score.
StepFigures ScoresOfGrades(const Signature& step, const StepCounts& counts);

// Throws UsageError unless the arguments weak, moderate and strong rise in that order.
Type CheckedGrades(const Signature& step);

}  // namespace slidemill
