#include "results/journal/measured_import.h"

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

namespace {

// Walks the objects that the tiles measured, and holds one row of tiles at a time.
class TileRows {
 public:
  TileRows(const Records& records, const Schema& schema, const Selection& selection, std::vector<int> rows)
      : records_(records),
        schema_(schema),
        selection_(selection),
        rows_(std::move(rows)),
        source_id_(schema.Require("source_id")) {}

  // Returns whether an object has this source id. The ids must be asked for in rising order.
  bool AdvanceTo(double id) {
    while (true) {
      while (place_ < held_.size() && Value(source_id_) < id) ++place_;
      if (place_ < held_.size()) return Value(source_id_) == id;
      if (next_row_ == rows_.size()) return false;
      const int row = rows_[next_row_++];
      held_ = {};
      held_ = JournalObjects(records_, schema_, {row, row + 1}).ReadAll(selection_);
      place_ = 0;
    }
  }

  double Value(size_t field) const { return held_.columns[field][place_]; }

 private:
  const Records& records_;
  const Schema& schema_;
  const Selection& selection_;
  std::vector<int> rows_;
  size_t source_id_;
  size_t next_row_ = 0;
  Batch held_;
  size_t place_ = 0;
};

}  // namespace

// Imported and measured objects are in the order of their anchors, and so of their ids.
void MeasuredImport::ForEachBatch(const Selection& selection, const Visit& visit) const {
  Selection of_import = selection;
  Selection of_tiles = Selection::None(of_tiles_);
  for (const auto& [from, to] : measured_) {
    of_tiles.columns[from] = selection.columns[to];
    of_import.columns[to] = false;
  }
  const bool needs_tiles = std::ranges::count(of_tiles.columns, true) > 0;
  of_import.columns.resize(imported_->schema().fields.size());
  of_import.columns[Schema::kId] = of_tiles.columns[of_tiles_.Require("source_id")] = true;

  TileRows tiles(records_, of_tiles_, of_tiles, needs_tiles ? records_.Rows() : std::vector<int>());
  imported_->ForEachBatch(of_import, [&](Batch& batch) {
    batch.columns.resize(schema_.fields.size());
    for (const auto& [from, to] : measured_)
      batch.columns[to].assign(selection.columns[to] ? batch.size() : 0, kUndefined);
    for (size_t row = 0; row < batch.size(); ++row) {
      if (!tiles.AdvanceTo(batch.columns[Schema::kId][row])) continue;
      for (const auto& [from, to] : measured_) {
        if (selection.columns[to]) batch.columns[to][row] = tiles.Value(from);
      }
    }
    visit(batch);
  });
}

}  // namespace slidemill
