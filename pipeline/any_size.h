// Plans for objects of any size. The tiles give only pieces, so whatever needs a whole object waits until those are
// joined.
#pragma once

#include "pipeline/plan.h"

namespace slidemill {

// The plan has its tiles' steps. Throws UsageError for a step that cannot be exact.
void PlanForAnySize(const Pipeline& pipeline, Plan& plan);

}  // namespace slidemill
