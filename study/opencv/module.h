// All that slidemill needs of OpenCV, which learns the classifiers. It is a module of its own, since only `fit` needs
// it. Its functions give the same answer for the same input, and throw std::exception.
#pragma once

#include <span>
#include <vector>

#include "objects/classifier.h"

namespace slidemill {

// The values are by example, and then by feature.
struct LearningModule {
  // A random forest (Breiman, 2001). Classes count from 0.
  std::vector<DecisionTree> (*grow_forest)(std::span<const float> values, std::span<const int> classes,
                                           ForestSize size);
  // The centres of k-means (Arthur and Vassilvitskii, 2007), by cluster and then by feature.
  std::vector<std::vector<double>> (*find_centres)(std::span<const float> values, int features, int clusters);
};

}  // namespace slidemill
