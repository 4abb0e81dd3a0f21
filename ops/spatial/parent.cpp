// Relates two sets of objects: each of the one gets the id of its parent, and each parent the count of its children.
#include <cmath>

#include "ops/catalog.h"

namespace slidemill {
namespace {

SlideResult ParentsOnSlide(const SlideCall& call) {
  const Batch& parents = *call.others;
  std::vector<Run> runs;
  for (uint32_t row = 0; row < parents.size(); ++row) {
    for (const Run& run : parents.RunsOf(row)) runs.push_back({run.y, run.x0, run.x1, row});
  }
  const auto end_of = [](const Run& run) { return std::pair(run.y, run.x1); };
  std::ranges::stable_sort(runs, {}, end_of);

  const double factor = call.other_schema->scale.factor;
  std::vector<double> ids(call.objects.size(), kUndefined);
  for (size_t row = 0; row < ids.size(); ++row) {
    const Point pixel{static_cast<int>(call.objects.columns[Schema::kX][row] / factor),
                      static_cast<int>(call.objects.columns[Schema::kY][row] / factor)};
    const auto run = std::ranges::upper_bound(runs, std::pair(pixel.y, pixel.x), {}, end_of);
    if (run != runs.end() && run->box().Contains(pixel)) ids[row] = parents.columns[Schema::kId][run->label];
  }
  return {.columns = {std::move(ids)}};
}

std::vector<Column> ChildrenColumns(const Signature& step) {
  const std::string name = step.other_name + "_count";
  std::vector<Column> columns{{name, Column::Dimension::kCount, "The objects of that set whose centroids it holds"}};
  if (const std::optional<size_t> shown = step.other_schema->FindClass()) {
    for (const ObjectClass& one : step.other_schema->fields[*shown].classes)
      columns.push_back({name + "_" + one.name, Column::Dimension::kCount, "Those of one class"});
  }
  return columns;
}

// The ids rise, as the rows do.
SlideResult ChildrenOnSlide(const SlideCall& call) {
  const Batch& children = *call.others;
  const std::vector<double>& ids = call.objects.columns[Schema::kId];
  const std::vector<double>& parents = children.columns[call.other_schema->Require(call.args.Word("by"))];
  const std::optional<size_t> shown = call.other_schema->FindClass();
  SlideResult result{std::vector(ChildrenColumns(call).size(), std::vector<double>(ids.size()))};
  for (size_t child = 0; child < children.size(); ++child) {
    if (std::isnan(parents[child])) continue;
    const size_t row = std::ranges::lower_bound(ids, parents[child]) - ids.begin();
    ++result.columns[0].at(row);
    const double class_index = shown ? children.columns[*shown][child] : kUndefined;
    if (!std::isnan(class_index)) ++result.columns[1 + static_cast<size_t>(class_index)][row];
  }
  return result;
}

}  // namespace

extern const Operation kParent{
    .name = "parent",
    .summary =
        "Gives each object the id of the one in another set that holds its centroid. Those get `SET_count`, and "
        "`SET_count_CLASS` for each class, where SET is the first input's name",
    .inputs = {{"objects", Kind::kObjects}, {"parents", Kind::kObjects}},
    .output = Always(Kind::kFeatures),
    .columns = [](const Signature& step) -> std::vector<Column> {
      return {{step.other_name + "_id", Column::Dimension::kCount,
               "The id of the object of that set that holds the centroid. It is empty if none does"}};
    },
    .on_slide = ParentsOnSlide,
};

const Operation kCountChildren{
    .name = "count_children",
    .summary = "Counts the objects of another set that name each object as their parent",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {NameOfColumn("by", "The other set's column of ids")},
    .output = Always(Kind::kFeatures),
    .columns = ChildrenColumns,
    .on_slide = ChildrenOnSlide,
    .reads = [](const Signature& /*step*/) { return std::vector{Schema::kId}; },
};

}  // namespace slidemill
