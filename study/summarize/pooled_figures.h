// The figures of several slides as if they were one, from their summaries alone.
#pragma once

#include "results/summary/summary.h"

namespace slidemill {

// The figures are the objects, the tissue's area, the steps' shares and scores, and FEATURE_mean for each feature.
// A further set's figures have the set's name in front.
std::vector<std::pair<std::string, double>> PoolFigures(const std::vector<Summary>& summaries);

}  // namespace slidemill
