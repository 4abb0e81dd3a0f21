#include "results/merge.h"

#include <queue>

#include "results/bytes.h"

namespace slidemill {

void ForEachRowOfTiles(const StoredSurvey& stored, size_t section,
                       const std::function<void(std::vector<SectionReader>&)>& visit) {
  const std::map<int, RecordPlace> index = stored.journal.Index(Journal::Check::kHeaders);
  const std::vector<int> tiles = stored.survey.TilesWithTissue();
  const int columns = stored.survey.Tiling().columns();
  for (auto tile = tiles.begin(); tile != tiles.end();) {
    std::map<Path, InputFile> files;
    std::vector<SectionReader> readers;
    for (const int row = *tile / columns; tile != tiles.end() && *tile / columns == row; ++tile) {
      const auto record = index.find(*tile);
      if (record == index.end()) {
        throw SlideError("the journal lacks tile {}; do all ranks share the output folder? Run the same command again",
                         *tile);
      }
      const Path& path = record->second.file;
      readers.emplace_back(files.try_emplace(path, path).first->second, record->second.sections[section]);
    }
    visit(readers);
  }
}

void ForEachEntry(const StoredSurvey& stored, size_t section,
                  const std::function<void(uint64_t, Point, std::string_view)>& visit) {
  struct Head {
    EntryHeader entry;
    SectionReader* reader;

    bool operator<(const Head& other) const {  // the queue gives its greatest
      return std::pair(entry.anchor_y, entry.anchor_x) > std::pair(other.entry.anchor_y, other.entry.anchor_x);
    }
  };
  uint64_t number = 0;
  ForEachRowOfTiles(stored, section, [&](std::vector<SectionReader>& readers) {
    std::priority_queue<Head> heads;
    const auto advance = [&heads](SectionReader& reader) {
      if (reader.AtEnd()) return;
      Head head{.reader = &reader};
      std::string_view bytes = reader.Take(sizeof head.entry);
      TakeBytes(bytes, head.entry);
      heads.push(head);
    };
    std::ranges::for_each(readers, advance);
    while (!heads.empty()) {
      const auto [entry, reader] = heads.top();
      heads.pop();
      visit(++number, Point{entry.anchor_x, entry.anchor_y}, reader->Take(entry.size));
      advance(*reader);
    }
  });
}

}  // namespace slidemill
