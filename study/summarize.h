// Pools the objects of many slides into groups.
#pragma once

#include "study/stored_study.h"

namespace slidemill {

// A key is `id`, a column of the manifest, or a column of the objects that holds names. Gives a table, and warns of the
// slides that are missing from it or partial. Throws UsageError, and SlideError if any slide's results cannot be read.
std::string SummarizeStudy(const StoredStudy& study, const std::vector<std::string>& keys,
                           const std::vector<std::string>& features, int threads);

}  // namespace slidemill
