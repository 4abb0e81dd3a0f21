// The figures of a study's groups as a table, with some keys down its rows and the others across its columns.
#pragma once

#include "study/summarize/summarize.h"

namespace slidemill {

struct SummaryGroup {
  std::vector<std::string> keys;  // those of `by`, and then those of `across`
  std::vector<size_t> ranks;      // by key: the place of a class among those of its column
  std::vector<size_t> slides;     // with and without results
  std::vector<std::string> cells;
};

// The rows come in the order of the groups. `figures` names their cells. Throws UsageError.
std::string FormatSummary(const StoredStudy& study, const SummaryRequest& request,
                          const std::vector<std::string>& figures, const std::vector<SummaryGroup>& groups);

}  // namespace slidemill
