// What a step says of a whole slide, in summary.json.
#pragma once

#include <cmath>
#include <cstdint>
#include <variant>

#include "core/named.h"

namespace slidemill {

// NaN is undefined.
using Figure = std::variant<double, int64_t, std::vector<double>, std::vector<int64_t>>;
using StepFigures = Named<Figure>;

// NaN unless the name has one number.
inline double NumberOf(const StepFigures& figures, std::string_view name) {
  if (const auto* count = std::get_if<int64_t>(figures.Find(name))) return static_cast<double>(*count);
  const auto* number = std::get_if<double>(figures.Find(name));
  return number != nullptr ? *number : NAN;
}

}  // namespace slidemill
