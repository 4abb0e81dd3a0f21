// Otsu's threshold, taken once for the whole slide.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// In stored values.
struct OtsuSplit {
  // The level lies between two stored values, so `above` and `below` pick exactly the two classes. With one class only,
  // both pick nothing, and all three are equal.
  double level;
  double low_mean;
  double high_mean;
};

OtsuSplit SplitByOtsu(const std::vector<int64_t>& histogram);

// Divides the first input's values into the two classes that differ most. A second input is a mask of those to count.
std::unique_ptr<Estimator> MakeOtsuEstimator(std::function<Estimates(const OtsuSplit&)> conclude);

}  // namespace slidemill
