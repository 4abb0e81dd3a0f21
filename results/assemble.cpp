#include "results/assemble.h"

#include <charconv>
#include <queue>

#include "results/bytes.h"
#include "results/label_image.h"
#include "results/record.h"

namespace slidemill {
namespace {

// The records of one row of tiles at a time, with their files open.
template <class Visit>
void ForEachRowOfTiles(const StoredSurvey& stored, size_t section, const Visit& visit) {
  const std::map<int, RecordPlace> index = stored.journal.Index(Journal::Check::kHeaders);
  const std::vector<int> tiles = stored.survey.TilesWithTissue();
  const int columns = stored.survey.Tiling().columns();
  for (auto tile = tiles.begin(); tile != tiles.end();) {
    std::map<Path, InputFile> files;
    std::vector<SectionReader> readers;
    for (const int row = *tile / columns; tile != tiles.end() && *tile / columns == row; ++tile) {
      const auto record = index.find(*tile);
      if (record == index.end()) throw SlideError("the journal lacks tile {}; do all ranks share the output folder? Run the same command again", *tile);
      const Path& path = record->second.file;
      readers.emplace_back(files.try_emplace(path, path).first->second, record->second.sections[section]);
    }
    visit(readers);
  }
}

// Calls visit(id, anchor, bytes) for each object of the slide, in the order of the anchors.
template <class Visit>
void ForEachObject(const StoredSurvey& stored, Output output, const Visit& visit) {
  struct Head {
    EntryHeader entry;
    SectionReader* reader;

    bool operator<(const Head& other) const {  // the queue gives its greatest
      return std::pair(entry.anchor_y, entry.anchor_x) > std::pair(other.entry.anchor_y, other.entry.anchor_x);
    }
  };
  uint64_t id = 0;
  ForEachRowOfTiles(stored, SectionOf(output), [&](std::vector<SectionReader>& readers) {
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
      visit(++id, Point{entry.anchor_x, entry.anchor_y}, reader->Take(entry.size));
      advance(*reader);
    }
  });
}

void AppendId(uint64_t id, DraftFile& file) {
  std::array<char, 20> digits{};
  file.Append({digits.data(), std::to_chars(digits.begin(), digits.end(), id).ptr});
}

void WriteTable(const StoredSurvey& stored, const Plan& plan, DraftFile& file) {
  file.Append("id,x,y");
  for (const Column& column : plan.columns) file.Append("," + ColumnName(column, plan.scale));
  file.Append("\n");
  ForEachObject(stored, Output::kTable, [&](uint64_t id, Point /*anchor*/, std::string_view row) {
    AppendId(id, file);
    file.Append(row);
  });
}

// One feature to a line, for tools that cannot hold the whole file.
void WriteGeoJson(const StoredSurvey& stored, DraftFile& file) {
  file.Append(R"({"type":"FeatureCollection","features":[)");
  ForEachObject(stored, Output::kGeoJson, [&](uint64_t id, Point /*anchor*/, std::string_view middle) {
    file.Append(id == 1 ? "\n" : ",\n");
    file.Append(R"({"type":"Feature","geometry":{"type":)");
    file.Append(middle);
    file.Append(R"(},"name":")");
    AppendId(id, file);
    file.Append(R"("}})");
  });
  file.Append("\n]}\n");
}

void WriteLabels(const StoredSurvey& stored, DraftFile& file) {
  LabelImageWriter image(file, stored.survey.scale);
  ForEachObject(stored, Output::kLabels, [&](uint64_t id, Point anchor, std::string_view runs) {
    if (id > UINT32_MAX) throw SlideError("there are too many objects for a 32-bit label image");
    image.FinishRowsAbove(anchor.y);
    for (PackedRun run{}; !runs.empty();) {
      TakeBytes(runs, run);
      image.Add({anchor.y + run.dy, anchor.x + run.dx, anchor.x + run.dx + run.length, static_cast<uint32_t>(id)});
    }
  });
  image.Finish();
}

}  // namespace

void Assemble(Output output, const StoredSurvey& stored, const Plan& plan, const SlideFolder& folder) {
  DraftFile file(folder.DataFile(output));
  switch (output) {
    case Output::kTable:
      WriteTable(stored, plan, file);
      break;
    case Output::kGeoJson:
      WriteGeoJson(stored, file);
      break;
    case Output::kLabels:
      WriteLabels(stored, file);
      break;
  }
  file.Publish();
}

Tally AddUpTallies(const StoredSurvey& stored) {
  Tally total;
  ForEachRowOfTiles(stored, kTallySection, [&](std::vector<SectionReader>& readers) {
    for (SectionReader& reader : readers) total.Add(Tally::Decode(reader.TakeRest()));
  });
  return total;
}

}  // namespace slidemill
