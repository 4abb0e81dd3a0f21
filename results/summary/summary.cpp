#include "results/summary/summary.h"

#include "core/numbers.h"
#include "core/text.h"

namespace slidemill {

void Summary::AddWarning(const std::string& warning) {
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  row.message = Join(warnings, "; ");
}

StepFigures Rounded(StepFigures figures) {
  for (auto& [name, figure] : figures) {
    if (auto* number = std::get_if<double>(&figure)) *number = RoundToSignificant(*number);
    if (auto* list = std::get_if<std::vector<double>>(&figure))
      std::ranges::transform(*list, list->begin(), RoundToSignificant);
  }
  return figures;
}

}  // namespace slidemill
