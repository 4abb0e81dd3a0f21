// The objects in a slide's journal. All of it throws SlideError if a record is missing or corrupt.
#pragma once

#include "objects/batch.h"
#include "pipeline/slide_pass.h"
#include "store/records.h"

namespace slidemill {

// The rows of tiles first <= row < end.
struct Band {
  int first = 0;
  int end = std::numeric_limits<int>::max();
};

class JournalObjects final : public ObjectSource {
 public:
  // `schema` is that of the tiles, or that with the columns of a slide pass. All arguments must outlive this.
  JournalObjects(const Records& records, const Schema& of_tiles, const Schema& schema, Band band = {})
      : records_(records), of_tiles_(of_tiles), schema_(schema), band_(band) {}

  const Schema& schema() const override { return schema_; }
  void ForEachBatch(const Selection& selection, const Visit& visit) const override;

  // The same objects, as far as they lie in the band. They keep their ids.
  JournalObjects Within(Band band) const { return {records_, of_tiles_, schema_, band}; }

 private:
  void ReadRow(int row, const Selection& selection, const Visit& visit) const;
  std::vector<std::vector<double>> ReadSlidePass(int row, const Selection& selection) const;

  const Records& records_;
  const Schema& of_tiles_;
  const Schema& schema_;
  Band band_;
};

// Runs the pass on the tiles' objects, and gives a record of its columns for each row of tiles.
std::vector<TileRecord> RecordSlidePass(const SlidePass& pass, const Records& records, const Schema& of_tiles);

}  // namespace slidemill
