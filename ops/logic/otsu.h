// Otsu's threshold, taken once for the whole slide.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// Sets `parameter` to the level that best divides the first input's values into two classes. It lies between
// two stored values, so `above` and `below` pick exactly the two classes. With one class only, both pick nothing.
std::unique_ptr<Estimator> MakeOtsuEstimator(std::string parameter, Encoding encoding);

}  // namespace slidemill
