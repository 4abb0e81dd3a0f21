// The objects that `fit` learns from.
#pragma once

#include "study/stored_study.h"

namespace slidemill {

struct Example {
  size_t slide;
  std::vector<float> values;  // by feature; all are defined
};

struct Examples {
  std::vector<std::string> features;
  std::vector<std::string> over_glass;                   // as those of a Classifier
  std::map<std::string, std::vector<Example>> by_class;  // Without annotations, all have the empty name.
};

// `annotations` is a column of the manifest that names each slide's file of regions and points, or a column of the
// objects that holds names. Without features, it takes those of shape and stain. A class with more than `most_of_class`
// objects gives an even sample, which depends only on the slides' ids and the objects'. Throws UsageError and
// SlideError.
Examples GatherExamples(const StoredStudy& study, const std::optional<std::string>& annotations,
                        std::vector<std::string> features, size_t most_of_class);

}  // namespace slidemill
