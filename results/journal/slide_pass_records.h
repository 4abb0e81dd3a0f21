// What the slide pass leaves in the journal. All of it throws SlideError if a record is missing or corrupt.
#pragma once

#include "pipeline/slide_pass.h"
#include "results/journal/records.h"

namespace slidemill {

// Runs the pass on the objects, and gives its records one by one.
void RecordSlidePass(const SlidePass& pass, const ObjectSource& objects,
                     const std::function<void(const TileRecord&)>& visit);

SlideFindings ReadFindings(const Records& records);

// The objects that the pass reports, with its columns.
class AfterSlidePass final : public ObjectSource {
 public:
  // `before` has those that the pass was given, from `first_row` on. The pass and the records must outlive this.
  AfterSlidePass(std::shared_ptr<const ObjectSource> before, int64_t first_row, const SlidePass& pass,
                 const Records& records)
      : before_(std::move(before)), first_row_(first_row), pass_(pass), records_(records) {}

  const Schema& schema() const override { return pass_.schema(); }
  void ForEachBatch(const Selection& selection, const Visit& visit) const override;

 private:
  Batch ReadChunk(int64_t chunk, const Selection& selection) const;

  std::shared_ptr<const ObjectSource> before_;
  int64_t first_row_;
  const SlidePass& pass_;
  const Records& records_;
};

}  // namespace slidemill
