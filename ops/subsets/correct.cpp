// Applies what the user has corrected in the viewer. The slide's areas follow from the same corrections, in its layout.
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "objects/classes.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr const char* kCorrectedField = "corrected";

size_t IndexOfClass(const std::vector<ObjectClass>& classes, const std::string& name) {
  return std::ranges::find(classes, name, &ObjectClass::name) - classes.begin();
}

// A mark changes the column that has its class. A class that none has joins the objects' own, unless those are grades.
std::string ColumnForClass(const Schema& schema, const std::string& name) {
  std::vector<Field> fields;
  if (const std::optional<size_t> shown = schema.FindClass()) fields.push_back(schema.fields[*shown]);
  std::ranges::copy_if(schema.fields, std::back_inserter(fields),
                       [](const Field& one) { return one.type == Field::Type::kClass; });
  auto found = std::ranges::find_if(
      fields, [&](const Field& one) { return IndexOfClass(one.classes, name) < one.classes.size(); });
  if (found == fields.end()) found = std::ranges::find_if_not(fields, HoldsGrades);
  return found != fields.end() ? found->name : "phenotype";
}

// The columns that change come first, and the one that QuPath shows is the last of those, so that it stays so.
std::vector<Column> CorrectedColumns(const Signature& step) {
  const Schema& schema = *step.schema;
  std::vector<Column> columns;
  const auto column_named = [&](const std::string& name) -> Column& {
    if (const auto found = std::ranges::find(columns, name, &Column::name); found != columns.end()) return *found;
    const Field field = schema.Find(name) ? schema.fields[schema.Require(name)] : Field{name, Field::Type::kClass};
    return columns.emplace_back(
        Column{.name = name, .classes = field.classes, .names_places = field.type == Field::Type::kText});
  };
  for (const auto& [at, name] : step.layout->corrections.marks) {
    if (name == kIgnoreClass) continue;
    std::vector<ObjectClass>& classes = column_named(ColumnForClass(schema, name)).classes;
    if (IndexOfClass(classes, name) < classes.size()) continue;
    std::vector<std::string> names(classes.size());
    names.push_back(name);
    classes.push_back(WithColors(names).back());
  }
  if (const std::optional<size_t> shown = schema.FindClass(); shown && !columns.empty())
    std::swap(column_named(schema.fields[*shown].name), columns.back());
  if (!step.layout->corrections.painted.empty()) {
    if (!step.layout->epithelium || !schema.Find(kCompartmentField))
      throw UsageError("a compartment is painted, but the run has none; use the results of `cells` or `cells-ihc`");
    column_named(kCompartmentField);
  }
  columns.push_back(
      {kCorrectedField, Column::Dimension::kCount, "1 if a correction has changed the object's class or compartment"});
  return columns;
}

std::vector<size_t> FieldsToCorrect(const Signature& step) {
  std::vector<size_t> fields;
  if (const std::optional<size_t> area = step.schema->Find(step.schema->AreaName())) fields.push_back(*area);
  for (const Column& column : CorrectedColumns(step)) {
    if (const std::optional<size_t> field = step.schema->Find(column.name)) fields.push_back(*field);
  }
  return fields;
}

SlideResult CorrectOnSlide(const SlideCall& call) {
  const Schema& schema = *call.schema;
  const Batch& objects = call.objects;
  const auto& [left_out, painted, marks] = call.layout->corrections;
  const std::vector<Column> columns = CorrectedColumns(call);
  SlideResult result{.kept = std::vector(objects.size(), true)};
  for (const Column& column : columns) {
    const std::optional<size_t> field = schema.Find(column.name);
    result.columns.push_back(field ? objects.columns[*field]
                                   : std::vector(objects.size(), column.classes.empty() ? 0 : kUndefined));
  }
  const auto change = [&](size_t row, const std::string& column, const std::string& class_name) {
    const size_t place = std::ranges::find(columns, column, &Column::name) - columns.begin();
    const auto index = static_cast<double>(IndexOfClass(columns[place].classes, class_name));
    if (std::exchange(result.columns[place][row], index) != index) result.columns.back()[row] = 1;
  };

  const RegionMap outside(left_out, schema.scale.level0);
  const RegionMap compartments(painted, schema.scale.level0);
  for (size_t row = 0; row < objects.size(); ++row) {
    const Level0Position centroid{objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]};
    if (outside.RegionAt(centroid)) result.kept[row] = false;
    if (const std::optional<int> region = compartments.RegionAt(centroid))
      change(row, kCompartmentField, painted[*region].class_name);
  }
  const std::optional<size_t> area = schema.Find(schema.AreaName());
  const auto area_of = [&](size_t row) { return area ? objects.columns[*area][row] : kUndefined; };
  const std::map<size_t, const Mark*> marked =
      marks.empty() ? decltype(marked)() : MatchMarks(marks, call.centroids(), area_of, schema.scale);
  for (const auto& [row, mark] : marked) {
    if (mark->class_name == kIgnoreClass) {
      result.kept[row] = false;
    } else {
      change(row, ColumnForClass(schema, mark->class_name), mark->class_name);
    }
  }

  const auto changed = static_cast<int64_t>(
      std::inner_product(result.kept.begin(), result.kept.end(), result.columns.back().begin(), 0.0));
  result.figures = {{"removed_objects", std::ranges::count(result.kept, false)}, {"corrected_objects", changed}};
  if (marked.size() < marks.size())
    result.warning = fmt::format("{} of {} corrected cell(s) have no object of their own at their place",
                                 marks.size() - marked.size(), marks.size());
  return result;
}

}  // namespace

extern const Operation kCorrect{
    .name = "correct",
    .summary = "Applies the corrections that were made in the viewer to an earlier run's objects and areas",
    .inputs = {{"objects", Kind::kObjects}},
    .output = Always(Kind::kLabels),
    .columns = CorrectedColumns,
    .figures = {{"removed_objects", Column::Dimension::kCount, "The objects that `correct` has left out or deleted"},
                {"corrected_objects", Column::Dimension::kCount, "Those that have got another class or compartment"}},
    .on_slide = CorrectOnSlide,
    .reads = FieldsToCorrect,
    .looks_at_regions = true,
    .applies_corrections = true,
};

}  // namespace slidemill
