#include "report/outliers.h"

#include <algorithm>
#include <cmath>

namespace slidemill {
namespace {

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

Outliers FindOutliers(const std::vector<std::optional<double>>& values) {
  constexpr double kDeviationsPerMad = 1.4826;
  std::vector<double> known;
  for (const std::optional<double>& value : values) {
    if (value) known.push_back(*value);
  }
  if (known.size() < 5) return {};
  Outliers outliers{Median(known)};
  for (double& value : known) value = std::abs(value - outliers.median);
  const double bound = std::max({3.5 * kDeviationsPerMad * Median(known), 0.05 * std::abs(outliers.median), 0.02});
  for (size_t place = 0; place < values.size(); ++place) {
    if (values[place] && std::abs(*values[place] - outliers.median) > bound) outliers.places.push_back(place);
  }
  return outliers;
}

}  // namespace slidemill
