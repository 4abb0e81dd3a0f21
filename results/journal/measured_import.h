// Imported objects on their way through the tiles: as labels before, and with the tiles' columns after.
#pragma once

#include "input/labels/label_file.h"
#include "pipeline/plan.h"
#include "results/journal/journal_objects.h"

namespace slidemill {

// Each object's number is its id. Throws SlideError.
std::unique_ptr<LabelFile> LabelsOfObjects(const ObjectSource& objects, MemoryLimit memory);

// An object that no tile has measured, as one outside the tissue, has undefined values there.
class MeasuredImport final : public ObjectSource {
 public:
  // All but the first must outlive it.
  MeasuredImport(std::shared_ptr<const ObjectSource> imported, const Plan& plan, const Records& records,
                 const Schema& of_tiles);

  const Schema& schema() const override { return schema_; }
  void ForEachBatch(const Selection& selection, const Visit& visit) const override;

 private:
  std::shared_ptr<const ObjectSource> imported_;
  const Records& records_;
  const Schema& of_tiles_;
  Schema schema_;
  std::vector<std::pair<size_t, size_t>> measured_;  // each column's field in the tiles, and here
};

}  // namespace slidemill
