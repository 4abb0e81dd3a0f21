// The steps that see all of a slide's objects, and no pixels. Their columns follow those of the tiles.
#pragma once

#include "objects/batch.h"
#include "pipeline/plan.h"

namespace slidemill {

class SlidePass {
 public:
  // Throws UsageError if a step names a column that the objects lack, or makes one that they have.
  SlidePass(const Plan& plan, Schema of_tiles);

  // That of the tiles, with the pass's own columns.
  const Schema& schema() const { return schema_; }
  const std::vector<Column>& columns() const { return columns_; }
  size_t first_field() const { return schema_.fields.size() - columns_.size(); }

  // What Run needs of the tiles' objects.
  const Selection& reads() const { return reads_; }
  // Adds the pass's columns to all of a slide's objects.
  void Run(Batch& objects) const;

 private:
  void AddColumnsOf(const Plan::Step& step);

  std::vector<Plan::Step> steps_;
  Schema schema_;
  std::vector<Column> columns_;
  Selection reads_;
};

}  // namespace slidemill
