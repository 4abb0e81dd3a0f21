#include "objects/batch.h"

#include <cmath>
#include <numeric>

#include "core/numbers.h"
#include "kernels/cpu/rounding.h"

namespace slidemill {

void Batch::AddShapeOfRuns(size_t first_run) {
  const Run& first = runs[first_run];
  Shape shape{{first.x0, first.y}, first.box(), 0, first_run, runs.size() - first_run};
  for (const Run& run : std::span(runs).subspan(first_run)) {
    shape.box = shape.box.Union(run.box());
    shape.area += run.length();
  }
  shapes.push_back(shape);
}

void Batch::ForgetLastRuns(int64_t area) {
  Shape& shape = shapes.back();
  runs.resize(shape.first_run);
  shape.run_count = 0;
  shape.area = area;
}

void Batch::Append(const Batch& other, size_t first_row, size_t count) {
  columns.resize(other.columns.size());
  for (size_t field = 0; field < columns.size(); ++field) {
    if (other.columns[field].empty()) continue;
    const auto values = std::span(other.columns[field]).subspan(first_row, count);
    columns[field].insert(columns[field].end(), values.begin(), values.end());
  }
  for (size_t row = first_row; row < first_row + count; ++row) {
    const std::span<const Run> own_runs = other.RunsOf(row);
    shapes.emplace_back(other.shapes[row]).first_run = runs.size();
    runs.insert(runs.end(), own_runs.begin(), own_runs.end());
  }
}

// The runs of the other rows stay, and nothing points to them.
void Batch::Keep(const std::vector<bool>& is_kept) {
  const auto keep = [&is_kept](auto& items) {
    size_t kept = 0;
    for (size_t row = 0; row < items.size(); ++row) {
      if (is_kept[row]) items[kept++] = items[row];
    }
    items.resize(kept);
  };
  std::ranges::for_each(columns, keep);
  keep(shapes);
}

void Batch::Clear() {
  for (std::vector<double>& column : columns) column.clear();
  shapes.clear();
  runs.clear();
}

void NumberRows(Batch& batch, int64_t last_id) {
  std::vector<double>& ids = batch.columns[Schema::kId];
  ids.resize(batch.size());
  std::iota(ids.begin(), ids.end(), static_cast<double>(last_id + 1));
}

void RoundValues(const Field& field, std::span<double> values) {
  if (field.type == Field::Type::kNumber) cpu::RoundAllToSignificant(values);
  if (field.type == Field::Type::kCoordinate) std::ranges::transform(values, values.begin(), RoundToHundredths);
}

bool AreValid(const Field& field, std::span<const double> values) {
  if (field.type == Field::Type::kNumber) return true;
  if (field.type == Field::Type::kCoordinate) {
    return std::ranges::all_of(values, [](double value) { return value >= 0 && value < 1e9; });
  }
  constexpr double kLargestWhole = 1e15;
  const double least = field.HasNames() ? 0 : -kLargestWhole;
  const double end = field.HasNames() ? static_cast<double>(field.classes.size()) : kLargestWhole;
  return std::ranges::all_of(values,
                             [=](double value) { return std::isnan(value) || (value >= least && value < end); });
}

void ObjectsInMemory::ForEachBatch(const Selection& /*selection*/, const Visit& visit) const {
  Batch part;
  for (size_t first = 0; first < batch_.size(); first += kRowsPerBatch) {
    part.Clear();
    part.Append(batch_, first, std::min(kRowsPerBatch, batch_.size() - first));
    visit(part);
  }
}

std::vector<double> Batch::ValuesOf(size_t row) const {
  std::vector<double> values;
  for (const std::vector<double>& column : columns) values.push_back(column.at(row));
  return values;
}

std::vector<double> ObjectSource::ReadRow(int64_t row) const {
  std::vector<double> values;
  ForEachBatch({Selection::All(schema()).columns, false}, [&](const Batch& batch) {
    if (row >= 0 && row < std::ssize(batch.shapes)) values = batch.ValuesOf(row);
    row -= std::ssize(batch.shapes);
  });
  return values;
}

Batch ObjectSource::ReadAll(const Selection& selection) const {
  Batch all;
  all.columns.resize(schema().fields.size());
  ForEachBatch(selection, [&all](const Batch& batch) { all.Append(batch, 0, batch.size()); });
  return all;
}

}  // namespace slidemill
