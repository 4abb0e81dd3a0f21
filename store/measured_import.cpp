#include "store/measured_import.h"

#include "pipeline/table.h"

namespace slidemill {

std::unique_ptr<LabelFile> LabelsOfObjects(const ObjectSource& objects, MemoryLimit memory) {
  Selection selection = Selection::None(objects.schema());
  selection.shapes = selection.columns[Schema::kId] = true;
  Labels labels{objects.schema().scale.AnalysisSize()};
  objects.ForEachBatch(selection, [&](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      const auto id = static_cast<uint32_t>(std::clamp<double>(batch.columns[Schema::kId][row], 1, UINT32_MAX));
      for (const Run& run : batch.RunsOf(row)) labels.runs.push_back({run.y, run.x0, run.x1, id});
    }
    memory.Require(2 * std::ssize(labels.runs) * int64_t{sizeof(Run)}, "holding the objects' outlines");
  });
  std::ranges::sort(labels.runs, {}, [](const Run& run) { return std::pair(run.y, run.x0); });
  return HoldLabels(std::move(labels));
}

MeasuredImport::MeasuredImport(std::shared_ptr<const ObjectSource> imported, const Plan& plan, const Records& records,
                               const Schema& of_tiles)
    : imported_(std::move(imported)),
      records_(records),
      of_tiles_(of_tiles),
      schema_(SchemaOfMeasuredImport(plan, imported_->schema())) {
  for (const Column& column : plan.columns) {
    const std::string name = ColumnName(column, plan.scale);
    measured_.emplace_back(of_tiles.Require(name), schema_.Require(name));
  }
}

// Both are in the order of their anchors, and so of their ids. One row of tiles is held at a time.
void MeasuredImport::ForEachBatch(const Selection& selection, const Visit& visit) const {
  const size_t source_id = of_tiles_.Require("source_id");
  Selection of_import = selection;
  Selection of_tiles = Selection::None(of_tiles_);
  for (const auto& [from, to] : measured_) {
    of_tiles.columns[from] = selection.columns[to];
    of_import.columns[to] = false;
  }
  const bool needs_tiles = std::ranges::count(of_tiles.columns, true) > 0;
  of_import.columns.resize(imported_->schema().fields.size());
  of_import.columns[Schema::kId] = of_tiles.columns[source_id] = true;

  const std::vector<int> rows = needs_tiles ? records_.Rows() : std::vector<int>();
  auto next_row = rows.begin();
  Batch tiles;
  size_t place = 0;
  const auto advance_to = [&](double id) {
    while (true) {
      while (place < tiles.size() && tiles.columns[source_id][place] < id) ++place;
      if (place < tiles.size() || next_row == rows.end())
        return place < tiles.size() && tiles.columns[source_id][place] == id;
      tiles = {};
      tiles = JournalObjects(records_, of_tiles_, {*next_row, *next_row + 1}).ReadAll(of_tiles);
      ++next_row;
      place = 0;
    }
  };
  imported_->ForEachBatch(of_import, [&](Batch& batch) {
    batch.columns.resize(schema_.fields.size());
    for (const auto& [from, to] : measured_)
      batch.columns[to].assign(selection.columns[to] ? batch.size() : 0, kUndefined);
    for (size_t row = 0; row < batch.size(); ++row) {
      if (!advance_to(batch.columns[Schema::kId][row])) continue;
      for (const auto& [from, to] : measured_) {
        if (selection.columns[to]) batch.columns[to][row] = tiles.columns[from][place];
      }
    }
    visit(batch);
  });
}

}  // namespace slidemill
