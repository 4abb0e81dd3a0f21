// `slidemill columns`
#include "cli/columns.h"

#include "api/inputs.h"
#include "cli/commands.h"
#include "core/error.h"
#include "pipeline/built_in.h"
#include "pipeline/table.h"
#include "results/summary/figures.h"

namespace slidemill {
namespace {

Column Plain(std::string_view name, std::string definition, std::string unit = "") {
  return {std::string(name), Column::Dimension::kNone, std::move(definition), std::move(unit)};
}

std::vector<Column> ObjectColumns(const Pipeline& pipeline) {
  std::vector<Column> columns{
      Plain("id", "From 1, in the order of the objects' first pixels, row by row"),
      Plain("x", "The centroid, from the left. The first pixel's centre is at 0.5", "level-0 pixels"),
      Plain("y", "The centroid, from the top", "level-0 pixels")};
  if (pipeline.labels != kNoStep)
    columns.push_back(Plain("source_id", "The number that the label image has at the object's first pixel"));
  const Plan plan = MakePlan(pipeline, NominalScale(pipeline));
  for (const Column& column : plan.columns) columns.push_back(AsInTable(column));
  if (plan.FindsObjects())
    columns.push_back(Plain(
        kAtEdgeField,
        "1 if the image's edge cuts the object, which `summarize` then leaves out of the statistics of features"));
  columns.push_back(Plain("region", "Only with regions: the name of the first that holds the centroid"));
  columns.push_back(Plain("region_class", "Its class"));
  for (const Plan::Step& step : plan.slide_steps) {
    if (step.operation->columns)
      std::ranges::transform(ColumnsOfSlideStep(*step.operation, step.signature), std::back_inserter(columns),
                             AsInTable);
  }
  return columns;
}

std::vector<Column> SlideColumns() {
  std::vector<Column> columns{
      Plain("id", "The name of the slide's folder"), Plain("path", "As it was given"),
      Plain("status", "`ok`, `no_tissue`, `partial`, `failed` or `excluded`; `pending` until the job has ended"),
      Plain("objects", "The rows of objects.csv"), Plain("message", "Why the slide failed, or its warnings")};
  const std::map<std::string_view, std::pair<const char*, const char*>> meanings{
      {"mpp", {"The side of a level-0 pixel", "um"}},
      {"analysis_mpp", {"The side of an analysis pixel", "um"}},
      {"width", {"Of the slide", "level-0 pixels"}},
      {"height", {"Of the slide", "level-0 pixels"}},
      {"tissue_area_mm2", {"The tissue, within the regions if there are any", "mm2"}},
      {"objects_per_mm2", {"The objects over that area", "1/mm2"}},
      {"mean_area_um2", {"The mean area of an object", "um2"}},
      {"oversize_area_um2", {"What was left out as wider or taller than `max_object_size`", "um2"}},
      {"marks_area_mm2", {"What was left out as pen marks", "mm2"}},
      {"damaged_area_mm2", {"What `--skip-damaged` left out", "mm2"}}};
  const auto add = [&](std::string_view name) {
    columns.push_back(Plain(name, meanings.at(name).first, meanings.at(name).second));
  };
  std::ranges::for_each(kFigureNames, add);
  for (const OptionalFigure& figure : OptionalFigures()) columns.push_back(AsInTable(figure.column));
  columns.push_back(
      Plain("count_CLASS", "The objects of each class of `cell_type` or `classify_objects`, such as `count_lymphoid`"));
  columns.push_back(Plain("share_CLASS", "Their share of all objects"));
  columns.push_back(Plain("stain", "What the tissue's colours look like: `he`, `hdab`, `fluorescence` or `other`"));
  columns.push_back(Plain("blurred_share", "The share of the tissue that is out of focus"));
  return columns;
}

void PrintReferencePage() {
  fmt::print(
      "# Columns\n\nThis page is the output of `slidemill columns`. `slidemill columns PIPELINE` lists those of one "
      "pipeline.\n\n## objects.csv\n\nThese are the columns of all built-in pipelines together. A column's name begins "
      "with the ring and the image that it\nmeasures, and [Operations](operations.md) tells how. Without a scale, "
      "`_um` "
      "and `_um2` become `_px`, in level-0 pixels.\nAn undefined value is an empty cell.\n");
  const auto built_in = [](const char* name) {
    return LoadPipeline({name, std::string(FindBuiltInPipeline(name).text)}).sets[0];
  };
  std::vector<Column> all = ObjectColumns(built_in("measure"));
  for (const char* name : {"classic", "nuclei", "ihc", "cells", "cells-membrane"}) {
    for (const Column& column : ObjectColumns(built_in(name))) {
      if (std::ranges::count(all, column.name, &Column::name) == 0) all.insert(all.end() - 2, column);
    }
  }
  PrintColumns(all);
  fmt::print(
      "\n## slides.csv\n\nThe manifest's other columns stand after `damaged_area_mm2`. Those after them are there if "
      "the "
      "pipeline measures\nwhat they need.\n");
  PrintColumns(SlideColumns());
}

}  // namespace

std::vector<Column> ColumnsOfSlideStep(const Operation& operation, Signature step) {
  Schema schema{.scale = {.level0_mpp = 1}};
  schema.fields.push_back({"COLUMN", Field::Type::kClass, {{"CLASS"}}});
  const SlideLayout layout{.drawings = {{{Region{.class_name = "CLASS"}}}}};
  step.schema = &schema;
  step.layout = &layout;
  step.other_schema = &schema;
  if (step.other_name.empty()) step.other_name = "PARENTS";
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.form == Parameter::Form::kColumn && step.args.Has(parameter.name))
      step.args.Set(parameter.name, std::string("COLUMN"));
  }
  return operation.columns(step);
}

Column AsInTable(Column column) {
  column.name = ColumnName(column, {.level0_mpp = 1});
  if (column.dimension == Column::Dimension::kPosition) column.unit = "level-0 pixels";
  if (column.dimension == Column::Dimension::kLength) column.unit = "um";
  if (column.dimension == Column::Dimension::kArea) column.unit = "um2";
  return column;
}

void PrintColumns(const std::vector<Column>& columns) {
  fmt::print("\n| Column | Definition | Unit |\n|---|---|---|\n");
  for (const Column& column : columns) fmt::print("| `{}` | {} | {} |\n", column.name, column.definition, column.unit);
}

int ColumnsCommand(const JobOptions& options) {
  if (options.pipeline.empty()) {
    PrintReferencePage();
    return kExitDone;
  }
  const PipelineFile file = LoadPipeline(SourceOf(options));
  if (file.whole.objects == kNoStep)
    throw UsageError("{} has no objects among its outputs, and so no table", file.whole.name);
  for (const Pipeline& one : file.sets) {
    if (one.set > 0) fmt::print("\nobjects.{}.csv\n", one.NameOfObjects());
    PrintColumns(ObjectColumns(one));
  }
  return kExitDone;
}

}  // namespace slidemill
