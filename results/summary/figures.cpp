#include "results/summary/figures.h"

#include <set>

#include "core/error.h"
#include "objects/classes.h"
#include "ops/catalog.h"
#include "results/summary/mask_area.h"

namespace slidemill {
namespace {

std::vector<OptionalFigure> ListOptionalFigures() {
  std::vector<OptionalFigure> figures;
  const auto add = [&](std::string name, std::string definition, const char* unit = "") {
    figures.push_back({{.name = std::move(name), .definition = std::move(definition), .unit = unit}});
  };
  const auto add_of_feature = [&](const char* name, const char* feature, const char* aggregate, const char* in_words) {
    add(name, fmt::format("The {} of `{}` over the objects", in_words, feature), "that column's");
    figures.back().feature = feature;
    figures.back().aggregate = aggregate;
  };
  add_of_feature("std_area_um2", "area_um2", "std", "standard deviation");
  add_of_feature("mean_eccentricity", "eccentricity", "mean", "mean");
  add_of_feature("mean_solidity", "solidity", "mean", "mean");
  add_of_feature("mean_hematoxylin", "hematoxylin_mean", "mean", "mean");
  add_of_feature("mean_eosin", "eosin_mean", "mean", "mean");
  add_of_feature("mean_dab", "dab_mean", "mean", "mean");
  add("positive_share", "The share of objects whose grade is not negative");
  add("h_score", "100 times their mean grade");
  add(kEpithelialPositiveShare, "`positive_share` among the cells whose `cell_type` is `epithelial`");
  add(kMembraneScore, fmt::format("0, 1+, 2+ or 3+: the highest grade that more than a tenth of the epithelial cells "
                                  "reach. It needs {} of them",
                                  EpithelialIndex::kFewestToScore));
  for (const char* grade : {"0", "1", "2", "3"})
    add(fmt::format("membrane_share_{}", grade),
        fmt::format("The share of the epithelial cells whose grade is {}", grade));
  for (const Operation* operation : AllOperations()) {
    for (const Column& column : operation->figures) figures.push_back({column});
  }
  for (const Column& column : MaskArea::Columns()) figures.push_back({column});
  return figures;
}

}  // namespace

const std::vector<OptionalFigure>& OptionalFigures() {
  static const std::vector<OptionalFigure> kFigures = ListOptionalFigures();
  return kFigures;
}

std::map<std::string, std::optional<double>> OptionalFiguresOf(const Summary& summary) {
  std::map<std::string, std::optional<double>> found;
  const auto take = [&found](const std::string& name, double number) {
    found.try_emplace(name, std::isfinite(number) ? std::optional(number) : std::nullopt);
  };
  for (const auto& [column, feature, aggregate] : OptionalFigures()) {
    if (const StepFigures* totals = summary.features.Find(feature)) take(column.name, NumberOf(*totals, aggregate));
  }
  for (const auto& [step, figures] : summary.steps) {
    for (const auto& [name, figure] : figures) {
      const auto is_it = [&wanted = name](const OptionalFigure& one) { return one.column.name == wanted; };
      if (IsFigureOfClass(name) || std::ranges::any_of(OptionalFigures(), is_it)) take(name, NumberOf(figures, name));
    }
  }
  for (const Summary& set : summary.sets) found.try_emplace("count_" + set.set_name, set.row.objects);
  return found;
}

bool IsCountOrPlace(std::string_view name) {
  return name.starts_with("count_") || std::ranges::any_of(OptionalFigures(), [name](const OptionalFigure& figure) {
           return figure.column.name == name && figure.column.dimension != Column::Dimension::kNone;
         });
}

std::vector<std::string> OptionalFigureNames(const std::vector<SlideRow>& rows) {
  std::set<std::string> present;
  for (const SlideRow& row : rows) {
    for (const auto& [name, figure] : row.optional_figures) present.insert(name);
  }
  std::vector<std::string> names;
  for (const OptionalFigure& known : OptionalFigures()) {
    if (present.contains(known.column.name)) names.push_back(known.column.name);
  }
  std::ranges::copy_if(present, std::back_inserter(names), IsFigureOfClass);
  return names;
}

}  // namespace slidemill
