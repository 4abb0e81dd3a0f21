#include "results/summary/object_statistics.h"

#include <cmath>

namespace slidemill {
namespace {

// Counts by the index of a class, which is faster than by its name.
class ClassCounter {
 public:
  ClassCounter(const Schema& schema, const std::vector<size_t>& fields)
      : schema_(schema), fields_(fields), grades_(EpithelialGrades::Of(schema)) {
    for (const size_t field : fields) counts_.emplace_back(schema.fields[field].classes.size());
  }

  void Add(const Batch& batch, size_t row) {
    ++objects_;
    if (grades_) grades_->Count(batch, row, epithelial_);
    for (size_t i = 0; i < fields_.size(); ++i) {
      const double value = batch.columns[fields_[i]][row];
      if (!std::isnan(value)) ++counts_[i][static_cast<size_t>(value)];
    }
  }

  ObjectStatistics::Counts Named() const {
    ObjectStatistics::Counts named{objects_, {}, epithelial_};
    for (size_t i = 0; i < fields_.size(); ++i) {
      ClassCounts& of_field = named.by_class[fields_[i]];
      for (size_t index = 0; index < counts_[i].size(); ++index)
        of_field[schema_.fields[fields_[i]].classes[index].name] += counts_[i][index];
    }
    return named;
  }

 private:
  const Schema& schema_;
  const std::vector<size_t>& fields_;
  std::optional<EpithelialGrades> grades_;
  int64_t objects_ = 0;
  EpithelialIndex epithelial_;
  std::vector<std::vector<int64_t>> counts_;
};

// The index is -1 for none.
int IndexIn(const Batch& batch, std::optional<size_t> field, size_t row) {
  return field && !std::isnan(batch.columns[*field][row]) ? static_cast<int>(batch.columns[*field][row]) : -1;
}

}  // namespace

ObjectStatistics::ObjectStatistics(const ObjectSource& objects, const Survey& survey,
                                   const std::vector<size_t>& fields_to_total, bool redraws)
    : distributions(survey) {
  const Schema& schema = objects.schema();
  Selection selection = Selection::None(schema);
  selection.shapes = redraws && !survey.crops.empty();
  std::vector<size_t> class_fields;
  for (size_t field = 0; field < schema.fields.size(); ++field) {
    const Field& one = schema.fields[field];
    if (one.type == Field::Type::kClass) class_fields.push_back(field);
    selection.columns[field] = field == Schema::kX || field == Schema::kY || one.HasNames() ||
                               std::ranges::count(fields_to_total, field) > 0 ||
                               (redraws && std::ranges::count(kMainFeatures, one.name, &MainFeature::column) > 0);
  }
  const std::optional<size_t> region = schema.Find(kRegionField);
  const std::optional<size_t> region_class = schema.Find(kRegionClassField);
  const std::optional<size_t> shown = schema.FindClass();
  const Grid grid = DensityGrid(survey.scale);
  if (shown) cells_by_class.assign(schema.fields[*shown].classes.size(), std::vector<int64_t>(grid.count()));
  for (const size_t field : fields_to_total) totals[field];

  ClassCounter everywhere(schema, class_fields);
  std::map<std::pair<int, int>, ClassCounter> in_regions;
  objects.ForEachBatch(selection, [&](const Batch& batch) {
    for (auto& [field, of_field] : totals) of_field.Add(ColumnTotals::Of(batch.columns[field]));
    if (redraws) distributions.Add(batch, schema, survey, Rect::Of(survey.scale.AnalysisSize()));
    for (size_t row = 0; row < batch.size(); ++row) {
      everywhere.Add(batch, row);
      const std::pair place(IndexIn(batch, region, row), IndexIn(batch, region_class, row));
      if (place.first >= 0) in_regions.try_emplace(place, schema, class_fields).first->second.Add(batch, row);
      if (const int index = IndexIn(batch, shown, row); index >= 0) ++cells_by_class[index][CellOf(grid, batch, row)];
    }
  });

  all = everywhere.Named();
  const auto name_of = [&](std::optional<size_t> field, int index) {
    return index < 0 ? "" : schema.fields[*field].classes[index].name;
  };
  for (const auto& [place, counter] : in_regions)
    by_region[{name_of(region, place.first), name_of(region_class, place.second)}] = counter.Named();
}

}  // namespace slidemill
