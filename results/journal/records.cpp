#include "results/journal/records.h"

#include <queue>

namespace slidemill {

Records::Records(const StoredSurvey& stored)
    : survey_(stored.survey), index_(stored.journal.Index(Journal::Check::kHeaders)) {
  const int columns = survey_.Tiling().columns();
  for (const int tile : survey_.TilesWithTissue()) tiles_by_row_[tile / columns].push_back(tile);
}

std::vector<int> Records::Rows() const {
  std::vector<int> rows;
  for (const auto& [row, tiles] : tiles_by_row_) rows.push_back(row);
  return rows;
}

const RecordPlace& Records::PlaceOf(int record) const {
  const auto found = index_.find(record);
  if (found != index_.end()) return found->second;
  throw SlideError("the journal lacks {}; do all ranks share the output folder? Run the same command again",
                   record < 0 ? "the slide pass" : fmt::format("tile {}", record));
}

// A row may have more tiles than a process may have open files, but it has far fewer files than tiles.
std::vector<OpenRecord> Records::Open(const std::vector<int>& numbers) const {
  std::map<Path, std::shared_ptr<const InputFile>> files;
  std::vector<OpenRecord> records;
  for (const int number : numbers) {
    const RecordPlace& place = PlaceOf(number);
    std::shared_ptr<const InputFile>& file = files[place.file];
    if (!file) file = std::make_shared<InputFile>(place.file);
    records.push_back({file, place});
  }
  return records;
}

std::vector<OpenRecord> Records::OpenRow(int row) const { return Open(tiles_by_row_.at(row)); }

std::vector<OpenRecord> Records::OpenJoined() const {
  std::vector<int> numbers;
  if (survey_.joins) std::ranges::transform(Rows(), std::back_inserter(numbers), RecordOfJoined);
  return Open(numbers);
}

void Records::ForEachRecord(const std::function<void(const OpenRecord&)>& visit) const {
  for (const int row : Rows()) std::ranges::for_each(OpenRow(row), visit);
  std::ranges::for_each(OpenJoined(), visit);
}

OpenRecord Records::OpenSlidePass(int index) const {
  const RecordPlace& place = PlaceOf(RecordOfSlidePass(index));
  return {std::make_shared<InputFile>(place.file), place};
}

void Records::ForEachEntry(Section section, const std::function<void(int64_t, Point, std::string_view)>& visit) const {
  struct Head {
    EntryHeader entry;
    std::string_view bytes;
    SectionReader* reader;

    bool operator<(const Head& other) const {  // The queue gives its greatest.
      return std::pair(entry.anchor_y, entry.anchor_x) > std::pair(other.entry.anchor_y, other.entry.anchor_x);
    }
  };
  int64_t index = 0;
  for (const int row : Rows()) {
    std::vector<SectionReader> readers;
    for (const OpenRecord& record : OpenRow(row)) readers.push_back(record.Read(section));
    std::priority_queue<Head> heads;
    const auto advance = [&heads](SectionReader& reader) {
      if (reader.AtEnd()) return;
      Head head{.reader = &reader};
      head.bytes = reader.TakeEntry(head.entry);
      heads.push(head);
    };
    std::ranges::for_each(readers, advance);
    while (!heads.empty()) {
      const auto [entry, bytes, reader] = heads.top();
      heads.pop();
      visit(index++, Point{entry.anchor_x, entry.anchor_y}, bytes);
      advance(*reader);
    }
  }
}

int64_t Records::CountObjectsIn(int row) const {
  int64_t count = 0;
  for (const OpenRecord& record : OpenRow(row)) count += record.ReadTotals().objects;
  return count;
}

Totals Records::AddUpTotals() const {
  Totals sum;
  ForEachRecord([&sum](const OpenRecord& record) { sum.Add(record.ReadTotals()); });
  return sum;
}

Distributions Records::AddUpDistributions() const {
  Distributions sum(survey_);
  ForEachRecord([&sum](const OpenRecord& record) { sum.AddEncoded(record.Read(kDistributionsSection).TakeRest()); });
  return sum;
}

}  // namespace slidemill
