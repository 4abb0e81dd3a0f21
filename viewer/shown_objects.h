// A slide's objects, in a form that is small enough to hold millions and quick to draw.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include "objects/batch.h"
#include "objects/feature_table.h"

namespace slidemill {

// Each part is read when it is first asked for. Any thread may ask. It throws SlideError.
class ShownObjects {
 public:
  struct Column {
    std::vector<float> values;
    float low = 0;  // `low` and `high` are the 1st and the 99th percentile.
    float high = 0;
  };
  using VisitShape = std::function<void(size_t row, std::span<const Run> runs)>;

  explicit ShownObjects(std::unique_ptr<ObjectSource> source) : source_(std::move(source)) {}

  const ObjectSource& source() const { return *source_; }
  const Schema& schema() const { return source_->schema(); }

  // The latest few are kept.
  std::shared_ptr<const Column> ColumnOf(size_t field);
  // The centroids' columns, which are read together and always kept.
  const std::vector<float>& Xs();
  const std::vector<float>& Ys();

  // The latest are kept. Throws UsageError if the objects lack one.
  std::shared_ptr<const FeatureTable> Features(const std::vector<std::string>& names);

  void ReadShapes();
  bool has_shapes() const { return has_shapes_; }
  // The shapes must have been read for these two. Both are in the pixels of the analysis image.
  double UsualHeight() const {
    return static_cast<double>(sum_of_heights_) / std::max(1.0, static_cast<double>(boxes_.size()));
  }
  void ForEachShapeIn(const Rect& area, const VisitShape& visit) const;
  // The object at a position, or else the one with the nearest centroid within `reach`. All is in level-0 pixels.
  std::optional<size_t> RowAt(Level0Position position, double reach);

 private:
  void ReadColumns(std::optional<size_t> field);

  std::unique_ptr<ObjectSource> source_;

  std::mutex reading_columns_;
  std::optional<std::vector<float>> xs_;
  std::vector<float> ys_;
  std::list<std::pair<size_t, std::shared_ptr<const Column>>> columns_;

  std::mutex reading_features_;
  std::vector<std::string> feature_names_;
  std::shared_ptr<const FeatureTable> features_;

  std::mutex reading_shapes_;
  std::atomic<bool> has_shapes_ = false;
  std::vector<Rect> boxes_;  // The tops rise, as the anchors do.
  int tallest_ = 0;
  int64_t sum_of_heights_ = 0;
  std::list<std::string> packed_runs_;
  std::vector<const char*> first_runs_;
};

}  // namespace slidemill
