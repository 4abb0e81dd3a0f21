#include "store/journal_objects.h"

#include "core/bytes.h"
#include "objects/merge.h"
#include "store/batch_encoding.h"
#include "store/format1_records.h"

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

void JournalObjects::ForEachBatch(const Selection& selection, const Visit& visit) const {
  int64_t last_id = 0;
  for (const int row : records_.Rows()) {
    if (row < band_.first) {
      last_id += records_.CountObjectsIn(row);
    } else if (row < band_.end) {
      ReadRow(row, selection, [&](Batch& batch) {
        if (selection.columns[Schema::kId]) NumberRows(batch, last_id);
        last_id += std::ssize(batch.shapes);
        visit(batch);
      });
    }
  }
}

void JournalObjects::ReadRow(int row, const Selection& selection, const Visit& visit) const {
  std::optional<Format1Reader> format1;
  std::vector<NextBatch> tiles;
  for (const OpenRecord& record : records_.OpenRow(row)) {
    if (record.place.version == 1 && !format1) format1.emplace(of_tiles_, selection);
    tiles.push_back(record.place.version == 1 ? format1->BatchesOf(record) : BatchesOf(record, of_tiles_, selection));
  }
  const std::vector<std::vector<double>> later_columns = ReadSlidePass(row, selection);
  size_t done = 0;
  MergeByAnchor(tiles, [&](Batch& batch) {
    batch.columns.resize(schema_.fields.size());
    for (size_t field = of_tiles_.fields.size(); field < schema_.fields.size(); ++field) {
      if (!selection.columns[field]) continue;
      if (later_columns[field].size() < done + batch.size()) FailOnCorruptRecord();
      const auto values = std::span(later_columns[field]).subspan(done, batch.size());
      batch.columns[field].assign(values.begin(), values.end());
    }
    done += batch.size();
    visit(batch);
  });
}

// By field.
std::vector<std::vector<double>> JournalObjects::ReadSlidePass(int row, const Selection& selection) const {
  if (schema_.fields.size() == of_tiles_.fields.size()) return {};
  const OpenRecord record = records_.OpenSlidePass(row);
  const int64_t rows = record.ReadTotals().objects;
  SectionReader section = record.Read(kObjectsSection);
  std::string_view bytes = section.TakeRest();
  std::vector<std::vector<double>> columns(schema_.fields.size());
  for (size_t field = of_tiles_.fields.size(); field < columns.size(); ++field) {
    TakeColumn(schema_.fields[field], rows, bytes, selection.columns[field] ? &columns[field] : nullptr);
  }
  return columns;
}

std::vector<TileRecord> RecordSlidePass(const SlidePass& pass, const Records& records, const Schema& of_tiles) {
  Batch objects = JournalObjects(records, of_tiles, of_tiles).ReadAll(pass.reads());
  pass.Run(objects);
  std::vector<TileRecord> made;
  size_t done = 0;
  for (const int row : records.Rows()) {
    Totals totals{.objects = records.CountObjectsIn(row)};
    if (done + totals.objects > objects.size()) FailOnCorruptRecord();
    TileRecord& record = made.emplace_back(TileRecord{RecordOfSlidePass(row)});
    for (size_t field = pass.first_field(); field < objects.columns.size(); ++field) {
      const auto values = std::span(objects.columns[field]).subspan(done, totals.objects);
      AppendColumn(pass.schema().fields[field], values, record.sections[kObjectsSection].emplace_back());
      totals.columns.push_back(ColumnTotals::Of(values));
    }
    record.sections[kTotalsSection] = {totals.Encode()};
    done += totals.objects;
  }
  return made;
}

}  // namespace slidemill
