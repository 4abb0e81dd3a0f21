// The objects in a slide's journal. All of it throws SlideError if a record is missing or corrupt.
#pragma once

#include "objects/batch.h"
#include "results/journal/records.h"

namespace slidemill {

// The rows of tiles first <= row < end.
struct Band {
  int first = 0;
  int end = std::numeric_limits<int>::max();
};

class JournalObjects final : public ObjectSource {
 public:
  // The records and the schema must outlive it. The objects of a band have the ids that they have among all.
  // Joined objects have no bands.
  JournalObjects(const Records& records, const Schema& schema, Band band = {})
      : records_(records), schema_(schema), band_(band) {}

  const Schema& schema() const override { return schema_; }
  void ForEachBatch(const Selection& selection, const Visit& visit) const override;

  // The objects that come before the band.
  int64_t CountEarlier() const;

 private:
  void Merge(const std::vector<OpenRecord>& records, const Selection& selection, const Visit& visit) const;

  const Records& records_;
  const Schema& schema_;
  Band band_;
};

}  // namespace slidemill
