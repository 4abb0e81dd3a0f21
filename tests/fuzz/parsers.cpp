#include "tests/fuzz/parsers.h"

#include <cmath>
#include <fstream>

#include "api/cohort.h"
#include "api/manifest.h"
#include "api/run_record.h"
#include "core/csv_cell.h"
#include "core/encoding.h"
#include "core/error.h"
#include "core/text.h"
#include "input/annotations/region_file.h"
#include "input/calibration.h"
#include "input/labels/label_file.h"
#include "input/tiff/tiff_series.h"
#include "manager/crash_counts.h"
#include "objects/classifier.h"
#include "objects/condition.h"
#include "objects/wkb.h"
#include "results/journal/batch_encoding.h"
#include "results/journal/stored_survey.h"
#include "results/journal/totals.h"
#include "results/readers/text_parsers.h"
#include "results/summary/summary_file.h"
#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

void Promise(bool is_kept, const char* what) {
  if (!is_kept) throw std::logic_error(what);
}

const Path& Scratch() {
  static const ScratchFolder kFolder;
  return kFolder.path;
}

void Store(const Path& path, std::string_view bytes) {
  Remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
}

bool ReadManifest(std::string_view bytes) try {
  const Manifest manifest = ParseManifest(DecodeText(bytes, "m"), "m");
  Promise(manifest.Find("path") >= 0, "a manifest has a path column");
  for (const Manifest::Row& row : manifest.rows) {
    Promise(row.cells.size() == manifest.columns.size(), "every row has a cell for each column");
    for (const std::string& cell : row.cells) {
      const std::string id = SafeId(cell);
      Promise(SafeId(id) == id && id[0] != '.' && id.find('/') == std::string::npos && !LooksLikeFormula(id),
              "an id is safe");
      Promise(ParseMpp(cell).value_or(1) > 0, "a scale is positive");
    }
  }
  return true;
} catch (const UsageError&) {
  return false;
}

// A first line that begins with "#=" is an override.
bool ReadPipeline(std::string_view bytes) {
  std::string description;
  try {
    PipelineSource source{"p", DecodeText(bytes, "p")};
    if (source.text.starts_with("#=")) source.overrides.emplace_back(Split(source.text, '\n')[0].substr(2));
    description = DescribeAsJson(LoadPipeline(source));
  } catch (const UsageError&) {
    return false;
  }
  Promise(DescribeAsJson(LoadPipeline({"json", description})) == description,
          "a pipeline's description loads as itself");
  return true;
}

bool ReadDescription(std::string_view bytes) try {
  const TiffDirectory page{.size = {40, 30}, .x_resolution = 2, .y_resolution = 2, .description = std::string(bytes)};
  SlideInfo info;
  const TiffMetadata metadata = ChooseSeries({page, {.size = {80, 50}}, page}, std::nullopt, info);
  Promise(metadata.pages.at(0) >= 0 && std::ranges::max(metadata.pages) < 3, "a series lies in the file");
  const std::optional<double> mpp = Calibrate({.scale = metadata.scale}, std::nullopt).mpp;
  Promise(!mpp || (*mpp >= 0.05 && *mpp <= 20), "a scale from a file is believable");
  return mpp.has_value();
} catch (const SlideError&) {
  return false;
}

bool ReadSlide(std::string_view bytes) try {
  Store(Scratch() / "slide", bytes);
  const std::unique_ptr<Slide> slide = OpenSlideFile(Scratch() / "slide");
  const auto [size, chunk] = slide->info().levels[0];
  if (chunk.Area() <= 1 << 18) {
    ReadReduced(*slide, 0, 3, Rect::Of(size.ReducedBy(3)).Intersection({0, 0, 40, 40}), nullptr);
  }
  return true;
} catch (const SlideError&) {
  return false;
}

bool ReadLabels(std::string_view bytes) try {
  Store(Scratch() / "labels", bytes);
  const std::unique_ptr<LabelFile> file = OpenLabelFile(Scratch() / "labels");
  const Rect area{1, 1, 40, 40};
  for (const Run& run : file->Read(area))
    Promise(run.label != 0 && run.box().Intersection(area) == run.box(), "a run is in the area");
  return true;
} catch (const SlideError&) {
  return false;
}

bool ReadRegions(std::string_view bytes) try {
  Store(Scratch() / "regions", bytes);
  const RegionMap map(ReadRegionFile(Scratch() / "regions", {64 << 20}).regions, {100, 80});
  map.FindCrossing();
  for (const auto& [x0, x1, region] : map.StretchesAt(30.5)) {
    if (x1 - x0 < 1e-3) continue;
    Promise(map.RegionAt({(x0 + x1) / 2, 30.5}) == region, "a stretch lies in its region");
    Promise(map.BoundsWithin({0, 0, 100, 80}).Contains({static_cast<int>((x0 + x1) / 2), 30}), "and within the bounds");
  }
  return true;
} catch (const UsageError&) {
  return false;
}

bool ReadChunk(std::string_view bytes, const Schema& schema, Batch& batch) try {
  Store(Scratch() / "chunk", bytes);
  SectionReader section(std::make_shared<InputFile>(Scratch() / "chunk"), {0, bytes.size(), Hash(bytes)});
  TakeChunk(section, schema, Selection::All(schema), batch);
  return true;
} catch (const SlideError&) {
  batch.Clear();
  return false;
}

// The bytes stand in for a chunk of the journal, a row of the table, a feature and a geometry of the Parquet file.
bool ReadObjects(std::string_view bytes) {
  Schema schema{.scale = {{2000, 2000}}};
  schema.fields.push_back({"area_px"});
  schema.fields.push_back({"class", Field::Type::kClass, {{"a"}, {"b, c"}}});
  Batch batch{std::vector<std::vector<double>>(schema.fields.size())};
  Outline outline;
  const bool is_accepted = ReadChunk(bytes, schema, batch) || FeatureParser(schema).AddShape(bytes, batch) ||
                           (ParseWkb(bytes, schema.scale, outline) && AddShapeWithin(outline, batch)) ||
                           RowParser(schema).AddRow(bytes, Selection::All(schema), batch);
  if (!is_accepted) return false;
  for (size_t field = 0; field < schema.fields.size(); ++field) {
    Promise(AreValid(schema.fields[field], batch.columns[field]), "a value suits its column");
  }
  OutlineTracer tracer;
  for (size_t row = 0; row < batch.size(); ++row) {
    const Rect box = batch.shapes[row].box;
    Promise(box.Intersection(Rect::Of(schema.scale.level0)) == box, "an object lies on the slide");
    Promise(!tracer.Trace(batch, row).rings.empty(), "an object has an outline");
  }
  return true;
}

// The bytes stand in for a condition and for a model of `fit`.
bool ReadRule(std::string_view bytes) try {
  Schema schema;
  schema.fields.push_back({"kind", Field::Type::kClass, {{"a"}, {"b"}}});
  if (Classifier::IsInFile(bytes)) {
    const Classifier model = Classifier::Decode(bytes);
    Promise(model.Classify(std::vector<float>(model.features.size())).index < std::ssize(model.classes),
            "a model gives one of its classes");
    return true;
  }
  const double truth = Condition(bytes, schema, true).At({{{1}, {2}, {kUndefined}, {1}}}, 0);
  Promise(truth == 0 || truth == 1 || std::isnan(truth), "a condition is true, false or open");
  return true;
} catch (const UsageError&) {
  return false;
}

// The bytes stand in for every file that a rerun reads.
bool ReadOutputFolder(std::string_view bytes) try {
  const JobFolder job{Scratch()};
  const SlideFolder slide = job.Slide("a");
  MakeFolder(slide.Journal());
  for (const Path& path : {job.RunRecord(), job.CrashCounts(), slide.Summary(), slide.Journal() / "survey.json",
                           slide.Journal() / "a.tiles"}) {
    Store(path, bytes);
  }
  Promise(CrashCounts(job.CrashCounts()).Count("a") <= CrashCounts::kGivenUp, "a count of crashes is in range");
  uint64_t stamp = 0;
  if (bytes.size() >= 24) bytes.copy(reinterpret_cast<char*>(&stamp), sizeof stamp, 16);
  const bool has_records = !Journal(slide.Journal(), stamp).Index(Journal::Check::kEverything).empty();
  const bool is_accepted = ReadJobStatus(job) || LoadSummary(slide) || LoadSurvey(slide) || has_records;
  return is_accepted || Totals::Decode(bytes).objects > 0;
} catch (const SlideError&) {
  return false;
}

}  // namespace

const std::map<std::string, Parser>& Parsers() {
  static const std::map<std::string, Parser> kParsers{
      {"manifest", ReadManifest},   {"pipeline", ReadPipeline}, {"description", ReadDescription},
      {"slide", ReadSlide},         {"labels", ReadLabels},     {"regions", ReadRegions},
      {"output", ReadOutputFolder}, {"objects", ReadObjects},   {"rule", ReadRule}};
  return kParsers;
}

}  // namespace slidemill::test
