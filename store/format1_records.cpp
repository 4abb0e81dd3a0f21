#include "store/format1_records.h"

#include "core/bytes.h"
#include "core/json.h"
#include "store/batch_encoding.h"

namespace slidemill {

// Each that is not empty has an entry for every object.
struct Format1Reader::Sections {
  bool AtEnd() const { return rows.AtEnd() && features.AtEnd() && runs.AtEnd(); }

  SectionReader rows;
  SectionReader features;
  SectionReader runs;
};

NextBatch Format1Reader::BatchesOf(const OpenRecord& record) {
  Sections sections{record.Read(kFormat1RowsSection), record.Read(kFormat1FeaturesSection),
                    record.Read(kFormat1RunsSection)};
  return [this, sections](Batch& batch) mutable {
    if (sections.AtEnd()) return false;
    batch.Clear();
    batch.columns.resize(schema_.fields.size());
    while (batch.size() < kRowsPerChunk && !sections.AtEnd()) TakeObject(sections, batch);
    return true;
  };
}

void Format1Reader::TakeObject(Sections& sections, Batch& batch) {
  EntryHeader entry{};
  const auto take = [&entry](SectionReader& section) {
    return section.AtEnd() ? std::nullopt : std::optional(section.TakeEntry(entry));
  };
  const std::optional<std::string_view> row = take(sections.rows);
  const std::optional<std::string_view> feature = take(sections.features);
  const std::optional<std::string_view> runs = take(sections.runs);
  const Point anchor{entry.anchor_x, entry.anchor_y};

  // The row begins with the comma after the id, and so reads as one whose id is empty.
  if (row && !rows_.AddRow(*row, selection_, batch)) FailOnCorruptRecord();
  batch.columns[Schema::kId].clear();
  for (size_t field = Schema::kX; field < schema_.fields.size(); ++field) {
    if (!row && selection_.columns[field]) batch.columns[field].push_back(kUndefined);
  }

  if (selection_.shapes && feature) {
    const std::optional<ParsedFeature> parsed = features_.AddShape(*feature, batch);
    if (!parsed) FailOnCorruptRecord();
    if (runs && runs->empty()) batch.ForgetLastRuns(batch.shapes.back().area);
    if (!row) FillFromFeature(*parsed, batch);
  } else if (selection_.shapes && runs && !runs->empty()) {
    AddPackedShape(*runs, anchor, schema_.scale.AnalysisSize(), batch);
  } else {
    batch.shapes.push_back({.first_run = batch.runs.size()});
  }
  batch.shapes.back().anchor = anchor;
}

void Format1Reader::FillFromFeature(const ParsedFeature& feature, Batch& batch) const {
  const std::optional<size_t> area = schema_.Find(schema_.AreaName());
  if (area && selection_.columns[*area]) batch.columns[*area].back() = feature.area;
  const std::optional<size_t> field = schema_.FindClass();
  if (!field || !selection_.columns[*field]) return;
  const std::vector<ObjectClass>& classes = schema_.fields[*field].classes;
  for (size_t i = 0; i < classes.size(); ++i) {
    if (feature.classification.starts_with(Trim(Dump(classes[i].name))))
      batch.columns[*field].back() = static_cast<double>(i);
  }
}

}  // namespace slidemill
