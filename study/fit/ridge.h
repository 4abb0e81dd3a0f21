// A weighted sum for each class, which is all that a few marks can teach.
#pragma once

#include "objects/classifier.h"

namespace slidemill {

// Ridge regression on each class's indicator, in which all classes count alike. The values are by example, and then by
// feature. The result is as Classifier::weights.
std::vector<std::vector<double>> FitRidge(const Classifier& model, std::span<const float> values,
                                          std::span<const int> classes);

}  // namespace slidemill
