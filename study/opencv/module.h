// All that slidemill needs of OpenCV, which learns the classifiers and aligns sections. It is a module of its own,
// since few commands need it. Its functions give the same answer for the same input, and throw std::exception.
#pragma once

#include <span>
#include <vector>

#include "objects/classifier.h"
#include "study/opencv/alignment.h"

namespace slidemill {

// The values are by example, and then by feature.
struct OpenCvModule {
  // A random forest (Breiman, 2001). Classes count from 0.
  std::vector<DecisionTree> (*grow_forest)(std::span<const float> values, std::span<const int> classes,
                                           ForestSize size);
  // The centres of k-means (Arthur and Vassilvitskii, 2007), by cluster and then by feature.
  std::vector<std::vector<double>> (*find_centres)(std::span<const float> values, int features, int clusters);

  // The x for which `matrix` times x is `right`. The matrix is symmetric and positive definite.
  std::vector<double> (*solve)(std::span<const double> matrix, std::span<const double> right);

  decltype(&Align) align;
};

}  // namespace slidemill
