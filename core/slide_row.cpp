#include "core/slide_row.h"

#include <algorithm>
#include <set>

namespace slidemill {

std::vector<std::string> OptionalFigureNames(const std::vector<SlideRow>& rows) {
  std::set<std::string> present;
  for (const SlideRow& row : rows) {
    for (const auto& [name, score] : row.optional_figures) present.insert(name);
  }
  std::vector<std::string> names;
  for (const OptionalFigure& known : kOptionalFigures) {
    if (present.contains(std::string(known.name))) names.emplace_back(known.name);
  }
  std::ranges::copy_if(present, std::back_inserter(names), IsFigureOfClass);
  return names;
}

}  // namespace slidemill
