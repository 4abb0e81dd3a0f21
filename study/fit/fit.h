// Learns a classifier over a whole cohort. Both throw UsageError and SlideError.
#pragma once

#include "objects/classifier.h"
#include "study/fit/examples.h"

namespace slidemill {

struct Fitted {
  Classifier model;
  std::vector<int64_t> examples;  // by class
  // Each example is classed by a model that has seen nothing of its group. It is by the true class and then by the
  // given one, and is empty if nothing can be left out.
  std::vector<std::vector<int64_t>> confusion;
  int groups = 0;
};

// The manifest's column whose slides are left out together: the given one, else `patient`, else `id`.
std::string ChooseGroup(const StoredStudy& study, const std::optional<std::string>& given);
// A slide whose cell is empty is a group of its own.
std::vector<std::string> GroupsOfSlides(const StoredStudy& study, const std::string& group);

// Marks teach weighted sums, and other examples a forest. `group_of_slide` names what is left out together, such as a
// patient. Marks that are all of one group are left out a fifth at a time.
Fitted FitClasses(const Examples& examples, const std::vector<std::string>& group_of_slide, ForestSize size = {});

// Each feature counts in units of its standard deviation. The largest cluster comes first.
Fitted FitClusters(const Examples& examples, int clusters);

}  // namespace slidemill
