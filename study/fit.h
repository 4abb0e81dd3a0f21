// Learns a classifier over a whole cohort. Both throw UsageError and SlideError.
#pragma once

#include "objects/classifier.h"
#include "study/examples.h"

namespace slidemill {

struct Fitted {
  Classifier model;
  std::vector<int64_t> examples;  // by class
  // Each example is classed by a model that has seen nothing of its group. It is by the true class and then by the
  // given one, and is empty if there is only one group.
  std::vector<std::vector<int64_t>> confusion;
  int groups = 0;
};

// `group_of_slide` names what is left out together, such as a patient.
Fitted FitForest(const Examples& examples, const std::vector<std::string>& group_of_slide, ForestSize size = {});

// Each feature counts in units of its standard deviation. The largest cluster comes first.
Fitted FitClusters(const Examples& examples, int clusters);

}  // namespace slidemill
