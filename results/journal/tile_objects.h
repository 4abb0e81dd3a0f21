// Turns what a tile's steps have made into a batch of objects.
#pragma once

#include "objects/batch.h"
#include "objects/piece_joiner.h"
#include "pipeline/blocks.h"
#include "pipeline/survey/survey.h"

namespace slidemill {

struct TileObjects {
  Batch batch;               // The batch has no ids, and its values are not rounded yet.
  std::vector<int> regions;  // by row; 0 where the slide has none
};

// Brings the objects of a tile's parts into one order.
TileObjects MergeParts(std::vector<TileObjects> parts);

// There is one for each slide. The plan and the survey must outlive it.
class BatchMaker {
 public:
  BatchMaker(const Plan& plan, const Survey& survey);

  const Schema& schema() const { return schema_; }
  // The field of the plan's first column.
  size_t first_feature() const { return first_feature_; }

  TileObjects Make(const TilePart& part) const;
  // The same for objects of any size, once they are whole. It leaves out those that the plan or the regions do not
  // want.
  TileObjects Make(std::vector<Piece> joined, const RegionMap* regions) const;
  void Round(Batch& batch) const;

 private:
  struct Row;

  std::vector<Row> ChooseRows(const TilePart& part, const Objects& objects) const;
  // Fills in where the batch's last shape lies.
  void AddPlace(Level0Position centroid, int region, TileObjects& objects) const;
  void MeasureJoined(const Piece& whole, size_t row, Batch& batch) const;
  void FillFeatures(std::span<const Row> rows, size_t first_row, const std::vector<Value>& values, Batch& batch) const;

  const Plan& plan_;
  const Survey& survey_;
  Schema schema_;
  size_t first_feature_;
  // For `region` and for `region_class`, the value that each of the survey's regions has there.
  std::vector<std::vector<double>> values_of_regions_;
};

}  // namespace slidemill
