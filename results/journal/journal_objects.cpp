#include "results/journal/journal_objects.h"

#include "core/bytes.h"
#include "objects/merge.h"
#include "results/journal/batch_encoding.h"

namespace slidemill {
namespace {

NextBatch BatchesOf(const OpenRecord& record, const Schema& schema, const Selection& selection) {
  return [section = record.Read(kObjectsSection), &schema, &selection](Batch& batch) mutable {
    if (section.AtEnd()) return false;
    TakeChunk(section, schema, selection, batch);
    return true;
  };
}

}  // namespace

int64_t JournalObjects::CountEarlier() const {
  int64_t count = 0;
  for (const int row : records_.Rows()) {
    if (row < band_.first) count += records_.CountObjectsIn(row);
  }
  return count;
}

void JournalObjects::ForEachBatch(const Selection& selection, const Visit& visit) const {
  int64_t last_id = selection.columns[Schema::kId] ? CountEarlier() : 0;
  const auto number_and_visit = [&](Batch& batch) {
    batch.columns.resize(schema_.fields.size());
    if (selection.columns[Schema::kId]) NumberRows(batch, last_id);
    last_id += std::ssize(batch.shapes);
    visit(batch);
  };
  if (records_.survey().joins) return Merge(records_.OpenJoined(), selection, number_and_visit);
  for (const int row : records_.Rows()) {
    if (row >= band_.first && row < band_.end) Merge(records_.OpenRow(row), selection, number_and_visit);
  }
}

void JournalObjects::Merge(const std::vector<OpenRecord>& records, const Selection& selection,
                           const Visit& visit) const {
  std::vector<NextBatch> tiles;
  for (const OpenRecord& record : records) tiles.push_back(BatchesOf(record, schema_, selection));
  MergeByAnchor(tiles, visit);
}

}  // namespace slidemill
