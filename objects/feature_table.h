// The values that a classifier of objects reads.
#pragma once

#include "objects/batch.h"
#include "objects/spatial_index.h"

namespace slidemill {

// A feature is one of these:
//   COLUMN               the object's number in that column
//   COLUMN=CLASS         1 for that class and else 0, or the class's chance where COLUMN_probability tells it
//   around:COLUMN=CLASS  that class's share among the object and its nine nearest neighbours
//   around:spacing       the mean distance to those, in the table's unit
class FeatureTable {
 public:
  static constexpr std::string_view kAround = "around:";
  static constexpr const char* kSpacing = "around:spacing";

  // The fields that the features come from. Throws UsageError if one is missing, or of the wrong kind.
  static std::vector<size_t> FieldsOf(const std::vector<std::string>& features, const Schema& schema);

  // With `rows`, which rise, it serves only those, and holds little of the others.
  FeatureTable(const std::vector<std::string>& features, const ObjectSource& objects,
               const std::vector<size_t>* rows = nullptr);
  // The batch has the fields of FieldsOf, and the centroids.
  FeatureTable(const std::vector<std::string>& features, const Schema& schema, const Batch& objects);

  size_t size() const { return size_; }
  // The position is among the rows that it serves. Returns whether all values are defined. Any thread may call it.
  bool Read(size_t position, std::span<float> values) const;
  const SpatialIndex& centroids() const { return centroids_; }

 private:
  struct Term {
    std::optional<size_t> field;  // none for the spacing
    std::optional<size_t> probability;
    std::optional<double> class_index;
    bool is_around = false;
    double other_classes = 1;
    std::vector<float> values;  // by row if it is around, and else by position

    float At(const Batch& batch, size_t row) const;
  };

  static std::vector<Term> TermsOf(const std::vector<std::string>& features, const Schema& schema);
  void Add(const Batch& batch, std::vector<Location>& centroids);

  std::vector<Term> terms_;
  std::optional<std::vector<size_t>> rows_;
  double unit_;
  size_t size_ = 0;
  SpatialIndex centroids_{{}};
};

}  // namespace slidemill
