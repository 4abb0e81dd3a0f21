#include "results/assemble.h"

#include <charconv>

#include "results/bytes.h"
#include "results/label_image.h"
#include "results/merge.h"
#include "results/pyramid.h"
#include "results/record.h"
#include "results/written_files.h"

namespace slidemill {
namespace {

void AppendId(uint64_t id, DraftFile& file) {
  std::array<char, 20> digits{};
  file.Append({digits.data(), std::to_chars(digits.begin(), digits.end(), id).ptr});
}

void WriteTable(const StoredSurvey& stored, const Plan& plan, DraftFile& file) {
  file.Append(TableHeader(plan, stored.survey));
  ForEachEntry(stored, SectionOf(Output::kTable), [&](uint64_t id, Point /*anchor*/, std::string_view row) {
    AppendId(id, file);
    file.Append(row);
  });
}

// One feature to a line, for tools that cannot hold the whole file.
void WriteGeoJson(const StoredSurvey& stored, DraftFile& file) {
  file.Append(R"({"type":"FeatureCollection","features":[)");
  ForEachEntry(stored, SectionOf(Output::kGeoJson), [&](uint64_t id, Point /*anchor*/, std::string_view middle) {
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
  ForEachEntry(stored, SectionOf(Output::kLabels), [&](uint64_t id, Point anchor, std::string_view runs) {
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

void Assemble(Output output, const StoredSurvey& stored, const Plan& plan, std::string_view color_profile,
              const SlideFolder& folder) {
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
    case Output::kImage:
      WritePyramid(stored, color_profile, file);
      break;
  }
  PublishWithNote(file, folder, DraftFile::Safety::kDurable);
}

Digest AddUpDigests(const StoredSurvey& stored) {
  Digest total(stored.survey);
  ForEachRowOfTiles(stored, kDigestSection, [&](std::vector<SectionReader>& readers) {
    for (SectionReader& reader : readers) total.AddEncoded(reader.TakeRest());
  });
  return total;
}

Tally AddUpTallies(const StoredSurvey& stored) {
  Tally total;
  ForEachRowOfTiles(stored, kTallySection, [&](std::vector<SectionReader>& readers) {
    for (SectionReader& reader : readers) total.Add(Tally::Decode(reader.TakeRest()));
  });
  return total;
}

}  // namespace slidemill
