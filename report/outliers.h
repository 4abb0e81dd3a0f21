// The slides that stand out from their cohort.
#pragma once

#include <optional>
#include <vector>

namespace slidemill {

struct Outliers {
  double median = 0;
  std::vector<size_t> places;
};

// The values with a modified z-score beyond 3.5 (Iglewicz and Hoaglin), which are also more than 5% from the median, or
// 0.02 where that is more: in a uniform cohort, any difference would count otherwise. It takes five values to tell.
Outliers FindOutliers(const std::vector<std::optional<double>>& values);

}  // namespace slidemill
