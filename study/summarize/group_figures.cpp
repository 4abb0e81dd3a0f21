#include "study/summarize/group_figures.h"

#include <cmath>

#include "core/csv_cell.h"
#include "core/json.h"

namespace slidemill {

GroupAreas GroupAreas::Of(const Summary& slide) {
  for (const auto& [step, figures] : slide.steps) {
    if (MaskArea::IsAmong(figures)) return {slide.TissueMm2(), {figures, slide.TissueMm2()}};
  }
  return WithoutMask(slide.TissueMm2());
}

void GroupAreas::Add(const GroupAreas& other) {
  tissue_mm2 += other.tissue_mm2;
  mask.Add(other.mask);
}

void GroupFigures::AddSlide(const SlideRow& row) {
  has_objects_ = has_objects_ || row.objects.has_value();
  has_mask_ = has_mask_ || MaskArea::IsAmong(row.optional_figures);
  has_epithelial_index_ = has_epithelial_index_ || row.optional_figures.contains(kEpithelialPositiveShare);
  has_membranes_ = has_membranes_ || row.optional_figures.contains(kMembraneScore);
}

void GroupFigures::AddClassesOf(const Schema& schema, const std::vector<std::string>& left_out) {
  std::vector<Field> fields = schema.fields;
  if (const std::optional<size_t> shown = schema.FindClass()) fields.insert(fields.begin(), schema.fields[*shown]);
  for (const Field& field : fields) {
    if (field.type != Field::Type::kClass || std::ranges::count(left_out, field.name) > 0) continue;
    const auto found = std::ranges::find(fields_, field.name, &Field::name);
    Field& known = found != fields_.end() ? *found : fields_.emplace_back(Field{field.name, field.type});
    for (const ObjectClass& one : field.classes) {
      if (std::ranges::count(known.classes, one.name, &ObjectClass::name) == 0) known.classes.push_back(one);
    }
  }
}

const Field* GroupFigures::FindGrades() const {
  const auto found = std::ranges::find_if(fields_, HoldsGrades);
  return found != fields_.end() ? &*found : nullptr;
}

std::vector<std::pair<std::string, double>> GroupFigures::EpithelialFigures(const EpithelialIndex& index) const {
  return has_epithelial_index_ ? FiguresOf(index, has_membranes_) : std::vector<std::pair<std::string, double>>();
}

// A class whose name an earlier column has too gets its own column's name in front.
std::vector<std::string> GroupFigures::Names() const {
  std::vector<std::string> names{"objects", "tissue_area_mm2", "objects_per_mm2"};
  if (has_mask_ && !has_objects_) names = {"tissue_area_mm2"};
  for (const Field& field : fields_) {
    for (const ObjectClass& one : field.classes) {
      const bool is_taken = std::ranges::count(names, one.name + "_per_mm2") > 0;
      const std::string name = is_taken ? field.name + "_" + one.name : one.name;
      names.insert(names.end(), {"share_" + name, name + "_per_mm2"});
    }
  }
  if (const Field* grades = FindGrades()) {
    names.emplace_back("positive_share");
    if (HasHScore(*grades)) names.emplace_back("h_score");
  }
  for (const auto& [name, figure] : EpithelialFigures({})) names.push_back(name);
  if (has_mask_) std::ranges::transform(MaskArea::Columns(), std::back_inserter(names), &Column::name);
  return names;
}

std::vector<std::string> GroupFigures::CellsOf(const GroupCounts& group) const {
  const auto density = [&](int64_t count) {
    return group.areas.tissue_mm2 > 0 ? static_cast<double>(count) / group.areas.tissue_mm2 : NAN;
  };
  const auto counts_of = [&](const Field& field) {
    return group.by_class.contains(field.name) ? group.by_class.at(field.name) : ClassCounts();
  };
  std::vector<double> figures{static_cast<double>(group.objects), group.areas.tissue_mm2, density(group.objects)};
  if (has_mask_ && !has_objects_) figures = {group.areas.tissue_mm2};
  for (const Field& field : fields_) {
    ClassCounts counts = counts_of(field);
    const bool is_known = group.objects == 0 || group.by_class.contains(field.name);
    for (const ObjectClass& one : field.classes)
      figures.insert(figures.end(), {ShareOf(counts, one.name), is_known ? density(counts[one.name]) : NAN});
  }
  if (const Field* grades = FindGrades()) {
    figures.push_back(PositiveShare(counts_of(*grades)));
    if (HasHScore(*grades)) figures.push_back(HScore(counts_of(*grades)));
  }
  for (const auto& [name, figure] : EpithelialFigures(group.epithelial)) figures.push_back(figure);
  if (has_mask_) std::ranges::copy(group.areas.mask.Figures(), std::back_inserter(figures));
  std::vector<std::string> cells;
  std::ranges::transform(Names(), figures, std::back_inserter(cells), FigureCell);
  return cells;
}

std::string CsvLine(const std::vector<std::string>& keys, const std::vector<std::string>& figures) {
  std::vector<std::string> cells;
  for (const std::string& key : keys) cells.push_back(TextCell(AsUtf8(key)));
  cells.insert(cells.end(), figures.begin(), figures.end());
  return Join(cells, ",") + "\n";
}

}  // namespace slidemill
