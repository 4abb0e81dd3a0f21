// Turns what a tile's steps have made into a batch of objects.
#pragma once

#include "objects/batch.h"
#include "pipeline/plan.h"
#include "survey/survey.h"

namespace slidemill {

struct TileObjects {
  Batch batch;               // It has no ids, and its values are not rounded yet.
  std::vector<int> regions;  // by row; 0 where the slide has none
};

// There is one for each slide. The plan and the survey must outlive it.
class BatchMaker {
 public:
  BatchMaker(const Plan& plan, const Survey& survey);

  const Schema& schema() const { return schema_; }
  // The field of the plan's first column.
  size_t first_feature() const { return first_feature_; }

  // `values` holds the plan's results.
  TileObjects Make(const Frame& frame, const std::vector<Value>& values) const;
  void Round(Batch& batch) const;

 private:
  struct Row;

  std::vector<Row> ChooseRows(const Frame& frame, const Objects& objects) const;
  void FillFeatures(std::span<const Row> rows, size_t first_row, const std::vector<Value>& values, Batch& batch) const;

  const Plan& plan_;
  const Survey& survey_;
  Schema schema_;
  size_t first_feature_;
  // For `region` and for `region_class`, the value that each of the survey's regions has there.
  std::vector<std::vector<double>> values_of_regions_;
};

}  // namespace slidemill
