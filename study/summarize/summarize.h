// Pools the objects of many slides into groups.
#pragma once

#include "study/stored_study.h"

namespace slidemill {

// A key is `id`, a column of the manifest, or a column of the objects that holds names.
struct SummaryRequest {
  std::vector<std::string> by;
  std::vector<std::string> across;
  std::vector<std::string> features;
  std::vector<size_t> joined;  // The rows get these columns of the manifest, if the slides of each row agree in them.
};

// Gives a table, and warns of the slides that are missing from it or partial. Throws UsageError, and SlideError if any
// slide's results cannot be read.
std::string SummarizeStudy(const StoredStudy& study, const SummaryRequest& request, int threads);

}  // namespace slidemill
