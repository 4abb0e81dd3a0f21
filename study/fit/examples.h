// The objects that `fit` learns from. All of it throws UsageError and SlideError.
#pragma once

#include <map>

#include "objects/schema.h"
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
  bool are_marks = false;                                // Each is a cell that was clicked, so they are few.
};

struct ExampleRequest {
  // `marks` for those of the viewer, a column of the manifest that names each slide's file of regions and points, or a
  // column of the objects that holds names. Without any, every object is an example.
  std::optional<std::string> annotations;
  std::vector<std::string> features;  // Without any, it takes the usual ones.
  // A class with more objects gives an even sample, which depends only on the slides' ids and the objects' rows.
  size_t most_of_class = 0;
};

Examples GatherExamples(const StoredStudy& study, ExampleRequest request);

// A few marks cannot weigh fifty features. These are what the network has made of a cell and of its neighbours, and
// the plainest of shape and stain.
std::vector<std::string> FeaturesForMarks(const Schema& schema);

// The share of each of the objects' classes around a cell.
std::vector<std::string> FeaturesOfNeighbourhoods(const Schema& schema);

// The schema of the first slide with results.
Schema SchemaOfStudy(const StoredStudy& study);

}  // namespace slidemill
