#include "api/open_study.h"

#include "api/cohort.h"
#include "api/manifest.h"
#include "core/csv_cell.h"
#include "core/encoding.h"
#include "input/annotations/region_file.h"
#include "input/fingerprint.h"
#include "results/readers/stored_objects.h"
#include "results/summary/summary_file.h"

namespace slidemill {
namespace {

std::map<std::string, SlideRow> RowsInSummaries(const JobFolder& folder) {
  std::map<std::string, SlideRow> rows;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path, absent)) {
    if (!entry.is_directory(absent)) continue;
    if (const std::optional<Summary> summary = LoadSummary({entry.path()}))
      rows[entry.path().filename()] = summary->row;
  }
  return rows;
}

// The user's columns are all that slidemill has not made, so a column that the user has added since counts too.
std::vector<int> ManifestColumnsOf(const Manifest& table, const std::map<std::string, SlideRow>& rows) {
  std::set<std::string, std::less<>> own{"id", "path", "status", "objects", "message"};
  own.insert(kFigureNames.begin(), kFigureNames.end());
  for (const auto& [id, row] : rows) {
    for (const auto& [name, figure] : row.optional_figures)
      own.insert(table.Find(Lowercase("slidemill_" + name)) >= 0 ? "slidemill_" + name : name);
  }
  // The first release wrote neither of these, and a manifest may well have a stain of its own.
  const int blur = std::max(table.Find("blurred_share"), table.Find("slidemill_blurred_share"));
  if (blur > 0 && table.columns[blur - 1].ends_with("stain"))
    own.insert({table.columns[blur - 1], table.columns[blur]});
  std::vector<int> columns;
  for (int column = 0; column < std::ssize(table.columns); ++column) {
    if (!own.contains(table.columns[column])) columns.push_back(column);
  }
  return columns;
}

// The table says what the last run has accepted. A slide that it refused, or did not reach, may still have a folder
// with the results of another file or of other regions.
void ReadSlideTable(std::map<std::string, SlideRow>& rows, StoredStudy& study) {
  const Path path = study.folder.SlideTable();
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent) || !IsOccupied(path)) return;
  const Manifest table =
      ParseManifest(DecodeText(ReadIfPresent(path).value_or(""), path.string()), path.string(), "id");
  if (table.Find("status") < 0 || table.Find("path") < 0 || table.Find("message") < 0) return;
  const std::vector<int> carried = ManifestColumnsOf(table, rows);
  for (const int column : carried) study.column_names.push_back(WithoutApostrophe(table.columns[column]));
  std::string lost;  // a slide with results, but without a folder
  for (const Manifest::Row& row : table.rows) {
    const auto cell = [&](int column) { return WithoutApostrophe(row.cells[column]); };
    StoredSlide slide{.id = cell(table.Find("id")), .path = cell(table.Find("path"))};
    if (SafeId(slide.id) != slide.id) continue;
    const std::string status = cell(table.Find("status"));
    const auto stored = rows.extract(slide.id);
    const bool is_accepted = status != NameOf(Status::kFailed) && status != NameOf(Status::kPending);
    if (status == NameOf(Status::kExcluded)) {
      slide.row = {.status = Status::kExcluded, .message = cell(table.Find("message"))};
    } else if (stored && (is_accepted || !stored.mapped().HasResults())) {
      slide.row = stored.mapped();
    } else if (status == NameOf(Status::kFailed)) {
      slide.row = {.status = Status::kFailed, .message = cell(table.Find("message"))};
    } else if (is_accepted) {
      lost = slide.id;
    }
    std::ranges::transform(carried, std::back_inserter(slide.cells), cell);
    study.slides.push_back(std::move(slide));
  }
  if (rows.empty()) return;
  if (!lost.empty()) {
    throw UsageError(
        "{} has the id \"{}\", which has no folder, and lacks \"{}\", which has one; a spreadsheet may have changed "
        "the ids, so restore them",
        path.string(), lost, rows.begin()->first);
  }
  log::Warning(
      "{} slide(s) of earlier runs in {}, such as {}, were not in the last one, and so lack the manifest's columns; "
      "remove their folders to leave them out",
      rows.size(), study.folder.path.string(), rows.begin()->first);
}

// Release aad4e45 did not record the folders. Its command may have been given here, or beside its output. That is also
// where a study that has been moved is found.
void ReadFolders(StoredStudy& study) {
  const Json record = Json::parse(ReadIfPresent(study.folder.RunRecord()).value_or(""), nullptr, false);
  const auto texts = [&](const char* key) {
    std::vector<std::string> found;
    for (const Json& text : record.contains(key) ? record[key] : Json()) {
      if (text.is_string()) found.push_back(text);
    }
    return found;
  };
  study.folders = texts("folders");
  const std::vector<std::string> command = texts("command");
  for (const Path& start :
       {std::filesystem::current_path(), std::filesystem::weakly_canonical(study.folder.path).parent_path()}) {
    for (const Path word : command) {
      if (IsNamedAsTable(word)) study.folders.push_back((start / word).parent_path());
    }
    study.folders.push_back(start);
  }
  for (size_t i = 0; i < command.size(); ++i) {
    if (command[i].starts_with("--roi=")) study.roi = command[i].substr(command[i].find('=') + 1);
    if (i > 0 && command[i - 1] == "--roi") study.roi = command[i];
  }
}

// Two manifests may spell different files alike.
std::string FindSlideFile(const StoredStudy& study, const StoredSlide& slide, const std::string& fingerprint) {
  const std::vector<Path> files = study.Locate(slide.path);
  if (files.empty()) return {};
  std::error_code unreadable;
  for (const Path& file : std::span(files).subspan(1)) {
    if (!std::filesystem::equivalent(file, files[0], unreadable) && HasFingerprint(file, fingerprint)) return file;
  }
  return files[0];
}

// A run that was given no regions may still have kept to those of the run before it.
bool StoresUsersRegions(const SlideFolder& folder, const Summary& summary) try {
  if (summary.origin.regions.empty() && !(summary.schema && summary.schema->Find(kRegionField))) return false;
  const std::optional<SlideLayout> layout = LoadStoredLayout(folder);
  return layout &&
         (!summary.origin.regions.empty() || std::ranges::any_of(layout->drawings, &SlideLayout::Drawing::confines));
} catch (const SlideError&) {
  return false;  // Whoever needs the layout tells of the damage.
}

std::string FindRegionFile(const StoredStudy& study, const StoredSlide& slide, const std::string& fingerprint,
                           std::map<Path, std::string>& fingerprints) {
  const std::optional<size_t> column = study.FindColumn("roi");
  for (const std::string& written : {column ? slide.cells[*column] : "", study.roi}) {
    for (const Path& file : study.Locate(written)) {
      if (!fingerprints.contains(file)) fingerprints[file] = FingerprintOfRegions(file);
      if (fingerprints[file] == fingerprint) return file;
    }
  }
  return {};
}

}  // namespace

StoredStudy OpenStudy(const Path& out) {
  StoredStudy study{{out}};
  std::map<std::string, SlideRow> rows = RowsInSummaries(study.folder);
  ReadSlideTable(rows, study);
  for (auto& [id, row] : rows) {
    const std::string path = RequireSummary(study.folder.Slide(id)).path;
    study.slides.push_back({id, std::move(row), path, std::vector<std::string>(study.column_names.size())});
  }
  if (study.slides.empty())
    throw UsageError("{} holds no results of slidemill's; give the folder that followed -o", out.string());
  ReadFolders(study);
  return study;
}

Cohort CohortOfStudy(const StoredStudy& study) {
  Cohort cohort{.column_names = study.column_names, .folders = study.folders};
  std::map<Path, std::string> fingerprints;
  for (const StoredSlide& slide : study.slides) {
    const SlideFolder folder = study.folder.Slide(slide.id);
    const Summary stored = LoadSummary(folder).value_or(Summary());
    const bool is_stale = stored.row.HasResults() && !slide.row.HasResults();
    const Origin& origin = stored.origin;
    SlideInput input{.id = slide.id, .path = slide.path, .mpp = origin.given_mpp, .series = origin.series};
    input.planes = origin.planes;
    if (slide.row.status == Status::kExcluded) input.exclusion = slide.row.message;
    input.file = FindSlideFile(study, slide, origin.input);
    input.earlier =
        std::filesystem::absolute(is_stale ? study.folder.SlideTable() : folder.path);  // The table holds no objects.
    if (StoresUsersRegions(folder, stored)) {
      input.earlier_roi = std::filesystem::absolute(folder.Layout());
    } else if (!origin.regions.empty()) {
      input.earlier_roi = FindRegionFile(study, slide, origin.regions, fingerprints);
    }
    if (!origin.regions.empty() && input.earlier_roi.empty() && cohort.warnings.empty()) {
      cohort.warnings.push_back(
          fmt::format("the file of the regions that {} had in the earlier run has moved or changed, so a new analysis "
                      "takes the whole slide; give it with --roi",
                      slide.id));
    }
    cohort.slides.push_back(std::move(input));
    cohort.cells.push_back(slide.cells);
  }
  return cohort;
}

}  // namespace slidemill
