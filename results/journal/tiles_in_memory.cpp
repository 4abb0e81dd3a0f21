#include "results/journal/tiles_in_memory.h"

#include "results/journal/piece_records.h"

namespace slidemill {

void TilesInMemory::Add(const Frame& frame, const std::vector<Value>& values) {
  if (!plan_.joins) {
    const auto add = [this](const TilePart& part) { parts_.push_back(batches_.Make(part)); };
    blocks_.ForEachPart(frame, values, add);
    return blocks_.ForEachLargeLabel(frame, add);
  }
  if (!row_.empty() && row_.back().core.y0 != frame.core.y0) JoinRow();
  row_.push_back(DecodePieces(plan_, EncodePieces(plan_, frame, values)));
}

void TilesInMemory::JoinRow() {
  parts_.push_back(
      batches_.Make(joiner_.JoinRow(std::exchange(row_, {})), files_.regions ? &*files_.regions : nullptr));
}

// The second row is empty, and ends the objects that go on below a preview.
Batch TilesInMemory::Join() && {
  JoinRow();
  JoinRow();
  Batch all = MergeParts(std::move(parts_)).batch;
  batches_.Round(all);
  NumberRows(all, 0);
  return all;
}

}  // namespace slidemill
