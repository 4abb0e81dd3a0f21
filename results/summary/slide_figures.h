// The parts of a slide's summary that come from its survey, its tiles and its layout.
#pragma once

#include "pipeline/plan.h"
#include "results/journal/distributions.h"
#include "results/journal/totals.h"
#include "results/summary/summary.h"

namespace slidemill {

// As far as the survey and the tiles tell it.
Summary SummaryOfTiles(const SlideInput& slide, const Survey& survey, const Plan& plan, const Totals& totals,
                       const Distributions& distributions);
// Gives an earlier run's summary as that of this run, which adds its own warnings and damage.
Summary CarryOver(Summary earlier, const Summary& own);

// Takes what is damaged out of the areas of tissue. `lost` is as StudiedArea::AreasWithin gives it.
void LeaveOutDamage(const std::vector<double>& lost, const Scale& scale, Summary& summary);
// Measures the tissue and the regions anew, after regions or corrections have changed them. They have no objects yet.
void ReplaceAreas(const SlideLayout& layout, const Scale& scale, Summary& summary);
// For the slide and for each region, if the layout has the epithelium.
void AddAreasOfCompartments(const SlideLayout& layout, const Scale& scale, Summary& summary);

// Adds the summary of a further set of objects, whose warnings and damage are the slide's too.
void AddSet(const std::string& name, Summary set, Summary& summary);

// The count, mean, std, min and max.
StepFigures FiguresOf(const ColumnTotals& column);
// To six digits, and NaN where there is no scale or no area.
double Density(int64_t objects, double mm2);
// For a figure of a slide's row.
inline std::optional<double> IfDefined(double number) {
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

}  // namespace slidemill
