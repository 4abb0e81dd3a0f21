#include "results/journal/slide_pass_records.h"

#include <cmath>

#include "core/bytes.h"
#include "results/journal/batch_encoding.h"
#include "results/journal/raw_image.h"
#include "results/json.h"

namespace slidemill {
namespace {

// Record 0 has the findings, and each later one so many rows.
constexpr size_t kRowsPerRecord = 65536;

Field FieldOfReported() { return {"is_reported", Field::Type::kWhole}; }

// The contents of the files go into `bytes`.
Json FindingsToJson(const SlideFindings& findings, std::string& bytes) {
  Json json{{"warnings", findings.warnings}, {"areas", findings.areas}, {"figures", findings.figures}};
  for (const auto& [name, contents, caption] : findings.files) {
    const size_t first = bytes.size();
    const Rgb* picture = std::get_if<Rgb>(&contents);
    if (picture != nullptr) AppendRawImage(*picture, bytes);
    if (picture == nullptr) bytes += std::get<std::string>(contents);
    json["files"].push_back({{"name", name}, {"caption", caption}, {"bytes", bytes.size() - first}});
    if (picture != nullptr) json["files"].back()["size"] = {picture->size().width, picture->size().height};
  }
  return json;
}

// A column that was not selected is empty.
void AppendRowsIfRead(std::span<const double> column, size_t first, size_t count, std::vector<double>& to) {
  if (!column.empty()) std::ranges::copy(column.subspan(first, count), std::back_inserter(to));
}

}  // namespace

void RecordSlidePass(const SlidePass& pass, const ObjectSource& objects,
                     const std::function<void(const TileRecord&)>& visit) {
  Batch all = objects.ReadAll(pass.reads());
  const auto [is_reported, findings] = pass.Run(all);
  TileRecord head{RecordOfSlidePass(0)};
  head.sections[kObjectsSection] = {Dump(FindingsToJson(findings, head.sections[kImageSection].emplace_back()), -1)};
  visit(head);
  for (size_t first = 0; first < all.size(); first += kRowsPerRecord) {
    const size_t rows = std::min(kRowsPerRecord, all.size() - first);
    TileRecord record{RecordOfSlidePass(static_cast<int>(1 + first / kRowsPerRecord))};
    std::string& bytes = record.sections[kObjectsSection].emplace_back();
    AppendBytes(bytes, static_cast<uint32_t>(rows));
    const auto flags = is_reported.begin() + static_cast<ptrdiff_t>(first);
    AppendColumn(FieldOfReported(), std::vector<double>(flags, flags + static_cast<ptrdiff_t>(rows)), bytes);
    for (const size_t field : pass.made())
      AppendColumn(pass.schema().fields[field], std::span(all.columns[field]).subspan(first, rows), bytes);
    visit(record);
  }
}

SlideFindings ReadFindings(const Records& records) {
  const Json json = Json::parse(records.OpenSlidePass(0).Read(kObjectsSection).TakeRest());
  SlideFindings findings{.figures = json.at("figures").get<Named<StepFigures>>(),
                         .areas = json.at("areas"),
                         .warnings = json.at("warnings")};
  SectionReader contents = records.OpenSlidePass(0).Read(kImageSection);
  for (const Json& file : json.value("files", Json::array())) {
    const std::string_view bytes = contents.Take(file.at("bytes"));
    findings.files.push_back({file.at("name"), std::string(bytes), file.at("caption")});
    if (file.contains("size"))
      findings.files.back().contents = RawImageFrom(bytes, {file["size"].at(0), file["size"].at(1)});
  }
  return findings;
}

// A chunk's first column tells which rows are reported, and the pass's own follow.
Batch AfterSlidePass::ReadChunk(int64_t chunk, const Selection& selection) const {
  SectionReader section = records_.OpenSlidePass(static_cast<int>(1 + chunk)).Read(kObjectsSection);
  std::string_view bytes = section.TakeRest();
  uint32_t rows = 0;
  TakeBytes(bytes, rows);
  Batch stored{std::vector<std::vector<double>>(1 + pass_.made().size())};
  TakeColumn(FieldOfReported(), rows, bytes, stored.columns.data());
  for (size_t i = 0; i < pass_.made().size(); ++i) {
    const size_t field = pass_.made()[i];
    TakeColumn(schema().fields[field], rows, bytes, selection.columns[field] ? &stored.columns[1 + i] : nullptr);
  }
  return stored;
}

void AfterSlidePass::ForEachBatch(const Selection& selection, const Visit& visit) const {
  Selection of_before = selection;
  for (const size_t field : pass_.made()) of_before.columns[field] = false;
  of_before.columns.resize(before_->schema().fields.size());

  Batch stored;
  size_t next_row = first_row_;
  before_->ForEachBatch(of_before, [&](Batch& batch) {
    batch.columns.resize(schema().fields.size());
    for (const size_t field : pass_.made()) batch.columns[field].clear();
    std::vector<bool> is_reported;
    while (is_reported.size() < batch.size()) {
      const size_t offset = next_row % kRowsPerRecord;
      if (offset == 0 || stored.columns.empty())
        stored = ReadChunk(static_cast<int64_t>(next_row / kRowsPerRecord), selection);
      if (offset >= stored.columns[0].size()) FailOnCorruptRecord();
      const size_t count = std::min(batch.size() - is_reported.size(), stored.columns[0].size() - offset);
      for (size_t row = offset; row < offset + count; ++row) is_reported.push_back(stored.columns[0][row] != 0);
      for (size_t i = 0; i < pass_.made().size(); ++i)
        AppendRowsIfRead(stored.columns[1 + i], offset, count, batch.columns[pass_.made()[i]]);
      next_row += count;
    }
    if (pass_.CanDropRows()) batch.Keep(is_reported);
    if (batch.size() > 0) visit(batch);
  });
}

}  // namespace slidemill
