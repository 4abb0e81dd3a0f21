#include "viewer/shown_objects.h"

#include <cmath>

namespace slidemill {
namespace {

constexpr size_t kColumnsKept = 4;

// Seven bits go to each byte, so most numbers of a run take one.
void AppendSmall(size_t number, std::string& bytes) {
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  bytes += static_cast<char>(number);
}

int TakeSmall(const char*& bytes) {
  int number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*bytes++);
    number |= (byte & 127) << shift;
    if (byte < 128) return number;
  }
}

void PackRuns(std::span<const Run> runs, const Rect& box, std::string& bytes) {
  AppendSmall(runs.size(), bytes);
  for (const Run& run : runs) {
    for (const int number : {run.y - box.y0, run.x0 - box.x0, run.length()}) AppendSmall(number, bytes);
  }
}

// An object whose pixels are not known fills its box.
void UnpackRuns(const char* bytes, const Rect& box, std::vector<Run>& runs) {
  runs.resize(TakeSmall(bytes));
  for (Run& run : runs) {
    run.y = box.y0 + TakeSmall(bytes);
    run.x0 = box.x0 + TakeSmall(bytes);
    run.x1 = run.x0 + TakeSmall(bytes);
  }
  if (!runs.empty()) return;
  for (int y = box.y0; y < box.y1; ++y) runs.push_back({y, box.x0, box.x1});
}

void FindRange(ShownObjects::Column& column) {
  constexpr size_t kSampled = 50000;
  std::vector<float> sample;
  for (size_t row = 0; row < column.values.size(); row += 1 + column.values.size() / kSampled) {
    if (!std::isnan(column.values[row])) sample.push_back(column.values[row]);
  }
  if (sample.empty()) return;
  std::ranges::sort(sample);
  column.low = sample[sample.size() / 100];
  column.high = sample[sample.size() - 1 - sample.size() / 100];
}

}  // namespace

// A table is read from end to end for any column, so the centroids come along with the first.
void ShownObjects::ReadColumns(std::optional<size_t> field) {
  Selection selection = Selection::None(schema());
  selection.columns[Schema::kX] = selection.columns[Schema::kY] = !xs_;
  if (field) selection.columns[*field] = true;
  std::vector<std::vector<float>> read(schema().fields.size());
  source_->ForEachBatch(selection, [&](const Batch& batch) {
    for (size_t i = 0; i < read.size(); ++i) {
      if (selection.columns[i]) read[i].insert(read[i].end(), batch.columns[i].begin(), batch.columns[i].end());
    }
  });
  if (!xs_) {
    xs_ = read[Schema::kX];
    ys_ = read[Schema::kY];
  }
  if (!field) return;
  const auto column = std::make_shared<Column>(Column{std::move(read[*field])});
  FindRange(*column);
  columns_.emplace_front(*field, column);
  if (columns_.size() > kColumnsKept) columns_.pop_back();
}

std::shared_ptr<const ShownObjects::Column> ShownObjects::ColumnOf(size_t field) {
  const std::lock_guard lock(reading_columns_);
  for (const auto& [kept, column] : columns_) {
    if (kept == field) return column;
  }
  ReadColumns(field);
  return columns_.front().second;
}

const std::vector<float>& ShownObjects::Xs() {
  const std::lock_guard lock(reading_columns_);
  if (!xs_) ReadColumns(std::nullopt);
  return *xs_;  // NOLINT(bugprone-unchecked-optional-access): it has just been read
}

const std::vector<float>& ShownObjects::Ys() {
  Xs();
  return ys_;
}

std::shared_ptr<const FeatureTable> ShownObjects::Features(const std::vector<std::string>& names) {
  const std::lock_guard lock(reading_features_);
  if (features_ && names == feature_names_) return features_;
  features_.reset();
  features_ = std::make_shared<FeatureTable>(names, *source_);
  feature_names_ = names;
  return features_;
}

void ShownObjects::ReadShapes() {
  const size_t count = Xs().size();
  const std::lock_guard lock(reading_shapes_);
  if (has_shapes_) return;
  boxes_.clear();
  boxes_.reserve(count);
  first_runs_.clear();
  first_runs_.reserve(count);
  packed_runs_.clear();
  sum_of_heights_ = 0;
  std::string bytes;
  source_->ForEachBatch({Selection::None(schema()).columns, true}, [&](const Batch& batch) {
    bytes.clear();
    std::vector<size_t> starts;
    for (size_t row = 0; row < batch.size(); ++row) {
      const Rect& box = boxes_.emplace_back(batch.shapes[row].box);
      tallest_ = std::max(tallest_, box.height());
      sum_of_heights_ += box.height();
      starts.push_back(bytes.size());
      PackRuns(batch.RunsOf(row), box, bytes);
    }
    const std::string& kept = packed_runs_.emplace_back(bytes);
    for (const size_t start : starts) first_runs_.push_back(&kept[start]);
  });
  has_shapes_ = true;
}

void ShownObjects::ForEachShapeIn(const Rect& area, const VisitShape& visit) const {
  std::vector<Run> runs;
  for (auto box = std::ranges::lower_bound(boxes_, area.y0 - tallest_, {}, &Rect::y0);
       box != boxes_.end() && box->y0 < area.y1; ++box) {
    if (box->Intersection(area).empty()) continue;
    const size_t row = box - boxes_.begin();
    UnpackRuns(first_runs_[row], *box, runs);
    visit(row, runs);
  }
}

std::optional<size_t> ShownObjects::RowAt(Level0Position position, double reach) {
  std::optional<size_t> found;
  if (has_shapes_) {
    const double factor = schema().scale.factor;
    const Point pixel{static_cast<int>(std::floor(position.x / factor)),
                      static_cast<int>(std::floor(position.y / factor))};
    ForEachShapeIn(Rect::At(pixel, {1, 1}), [&](size_t row, std::span<const Run> runs) {
      if (std::ranges::any_of(runs, [&](const Run& run) { return run.box().Contains(pixel); })) found = row;
    });
    if (found) return found;
  }
  const std::vector<float>& xs = Xs();
  double nearest = reach * reach;
  for (size_t row = 0; row < xs.size(); ++row) {
    const double distance = std::pow(xs[row] - position.x, 2) + std::pow(ys_[row] - position.y, 2);
    if (distance > nearest) continue;
    nearest = distance;
    found = row;
  }
  return found;
}

}  // namespace slidemill
