// The columns of slides.csv that follow the manifest's. It has one of them only if some slide has that figure.
#pragma once

#include "ops/operation.h"
#include "results/summary/summary.h"

namespace slidemill {

struct OptionalFigure {
  Column column;
  std::string feature;    // the column of objects.csv that it sums up; none for a figure of a step
  std::string aggregate;  // of that feature, in summary.json
};

// In the order of their columns. An operation declares its own.
const std::vector<OptionalFigure>& OptionalFigures();

// The optional figures that a slide has. Where several steps give one figure, the first step counts.
std::map<std::string, std::optional<double>> OptionalFiguresOf(const Summary& summary);

// In slides.csv, the figures that are named for a model's classes follow the declared ones.
inline bool IsFigureOfClass(std::string_view name) { return name.starts_with("count_") || name.starts_with("share_"); }

// Whether it tells how much or where, and so does not compare between slides.
bool IsCountOrPlace(std::string_view name);

// The names of those that any of the slides has.
std::vector<std::string> OptionalFigureNames(const std::vector<SlideRow>& rows);

}  // namespace slidemill
