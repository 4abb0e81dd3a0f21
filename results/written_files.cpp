#include "results/written_files.h"

#include "core/text.h"
#include "results/journal/stored_survey.h"
#include "results/journal/text_parts.h"
#include "results/summary/summary_file.h"

namespace slidemill {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

// A note is an empty file that is named NAME=CHECKSUM, so no crash can leave half of one.
constexpr char kNoteSeparator = '=';

// The data files of release aad4e45, each with its word for --write.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kFirstDataFiles{
    {{"table", kTableName}, {"geojson", kGeoJsonName}, {"labels", kLabelsName}, {"image", kImageName}}};

// Whatever a summary or a note says, only a visible file in the folder itself can be a result.
bool CanBeResult(std::string_view name) {
  return !name.empty() && name[0] != '.' && name.find_first_of("/\0"sv) == std::string_view::npos &&
         name != SlideFolder().Summary();
}

std::vector<std::string> NamesIn(const Path& folder) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) names.push_back(entry.path().filename());
  return names;
}

bool IsNote(const std::string& name) {
  const std::vector<std::string_view> parts = Split(name, kNoteSeparator);
  return parts.size() == 2 && CanBeResult(parts[0]) && IsUniqueName(Split(parts[1], '-').back());
}

void WriteNote(const SlideFolder& folder, const std::string& name, const std::string& checksum) {
  AppendToFile(folder.Journal() / (name + kNoteSeparator + checksum), {});
}

// Only OME-Zarr is a folder.
bool HasFormOfResult(const Path& path, fs::file_status status) {
  return path.extension() == ".zarr" ? fs::is_directory(status) : fs::is_regular_file(status);
}

// Our TIFF files are BigTIFF, and their first tile follows the header.
bool BeginsAsOurs(const Path& path) {
  const std::string head = InputFile(path).ReadAt(0, 64);
  if (path.extension() == ".tif") {
    return head.size() > 18 && head.starts_with("II+\0"sv) &&
           (head.substr(16, 2) == "\x78\x01" || head.substr(16, 2) == "\xff\xd8");
  }
  if (path.extension() == ".csv") return head.starts_with("id,x,y");
  if (path.extension() == ".geojson") return head.starts_with("{\"type\":\"FeatureCollection\",\"features\":[\n");
  return head.starts_with(path.extension() == ".png" ? "\x89PNG" : R"({"plain":)");
}

// Reading all of a cohort's files would take hours, so a large one is believed if it has kept its size and is no newer
// than the summary.
bool LooksUntouched(const Path& file, const std::string& checksum, const Path& summary) {
  constexpr uintmax_t kLargestReread = 64 << 20;
  const uintmax_t size = fs::is_directory(file) ? 0 : fs::file_size(file);
  return size > kLargestReread && checksum.starts_with(fmt::format("{}-", size)) &&
         fs::last_write_time(file) <= fs::last_write_time(summary);
}

void RemoveIfEmpty(const Path& folder) {
  std::error_code not_empty;
  if (fs::is_directory(fs::symlink_status(folder))) fs::remove(folder, not_empty);
}

// The survey goes first, since the tiles mean nothing without it.
void RemoveSurveyAndTiles(const SlideFolder& folder) {
  if (SlideFolder{folder.Journal()}.IsBlocked() || !fs::exists(folder.Journal())) return;
  for (const Path& file : {SurveyFile(folder), ThumbnailFile(folder), folder.InputVersions(), folder.LayoutInJournal(),
                           folder.ModelAnswers(), folder.Drafts().Summary()})
    Remove(file);
  for (const Path name : NamesIn(folder.Journal())) {
    if (name.extension() == ".tiles" && IsUniqueName(name.stem().string())) Remove(folder.Journal() / name);
    if (name.string().starts_with(kStartOfSetsWork) && fs::is_directory(SlideFolder{folder.Journal() / name}.Journal()))
      Remove(folder.Journal() / name);
  }
  RemoveTextParts(folder);
  DraftFile::RemoveLeftovers(folder.Journal());
}

void Move(const Path& file, const SlideFolder& to) {
  std::error_code error;
  fs::rename(file, to.path / file.filename(), error);
  if (error) throw OutputError("cannot move {} to {}: {}", file.string(), to.path.string(), error.message());
}

std::string DescribeForeign(const Path& file) {
  return fmt::format("{} is in the way, and is not as slidemill wrote it; move it, or choose another folder with -o",
                     file.string());
}

}  // namespace

WrittenFiles::WrittenFiles(SlideFolder folder) : folder_(std::move(folder)) {
  ReadSummary();
  ReadJournal();
}

void WrittenFiles::ReadSummary() {
  const std::optional<Summary> summary = LoadSummary(folder_);
  has_summary_ = summary.has_value();
  has_results_ = summary && summary->row.HasResults();
  if (!has_results_) return;
  if (summary->files) {
    for (const auto& [name, checksum] : *summary->files) {
      if (CanBeResult(name)) checksums_[name] = {checksum};
    }
  } else {
    for (const std::string_view name : {kOverviewName, kReportPartName, kTableName, kGeoJsonName}) {
      checksums_[std::string(name)];
    }
    if (!summary->image.empty() || !summary->row.objects) checksums_[std::string(kImageName)];
    if (summary->row.objects) checksums_[std::string(kLabelsName)];
  }
  for (const auto& [name, checksums] : checksums_) listed_.insert(name);
}

void WrittenFiles::ReadJournal() {
  for (const std::string& name : NamesIn(folder_.Journal())) {
    if (!IsNote(name)) continue;
    const std::vector<std::string_view> parts = Split(name, kNoteSeparator);
    checksums_[std::string(parts[0])].emplace(parts[1]);
  }
  if (IsOccupied(folder_.InputVersions())) return;  // which every journal with notes has
  const std::optional<StoredSurvey> stored = LoadSurvey(folder_);
  if (!stored) return;
  bool is_assembled = true;
  for (const auto& [word, name] : kFirstDataFiles) {
    if (std::ranges::count(stored->survey.outputs, word) == 0) continue;
    checksums_[std::string(name)];
    is_assembled = is_assembled && IsOccupied(folder_.path / name);
  }
  if (!is_assembled) return;
  for (const std::string_view name : {kOverviewName, kReportPartName}) checksums_[std::string(name)];
}

bool WrittenFiles::IsOurs(const Path& file) const {
  if (file.filename() == folder_.Summary().filename()) return has_summary_;
  const auto known = checksums_.find(file.filename());
  if (known == checksums_.end() || !HasFormOfResult(file, fs::symlink_status(file))) return false;
  const std::set<std::string>& checksums = known->second;
  if (checksums.empty()) return BeginsAsOurs(file);
  return (has_results_ && LooksUntouched(file, *checksums.begin(), folder_.Summary())) ||
         checksums.contains(ChecksumOfFile(file));
}

bool WrittenFiles::IsFinished(const Path& file) const {
  if (!listed_.contains(file.filename()) || !HasFormOfResult(file, fs::status(file))) return false;
  return !checksums_.at(file.filename()).empty() || BeginsAsOurs(file);
}

std::string WrittenFiles::DescribeObstacle(std::vector<std::string> data_files) const {
  data_files.insert(data_files.begin(),
                    {folder_.Summary().filename(), folder_.Overview().filename(), folder_.ReportPart().filename()});
  return DescribeObstacleToExport(data_files);
}

std::string WrittenFiles::DescribeObstacleToExport(const std::vector<std::string>& names) const {
  if (SlideFolder{folder_.Journal()}.IsBlocked()) return DescribeForeign(folder_.Journal());
  for (const std::string& name : names) {
    const Path file = folder_.path / name;
    if (IsOccupied(file) && !IsOurs(file)) return DescribeForeign(file);
  }
  return {};
}

std::map<std::string, std::string> WrittenFiles::Checksums() const {
  std::map<std::string, std::string> by_name;
  for (const auto& [name, checksums] : checksums_) {
    const Path file = folder_.path / name;
    if (!IsOccupied(file)) continue;
    if (checksums.size() == 1) {
      by_name[name] = *checksums.begin();
    } else if (IsOurs(file)) {
      by_name[name] = ChecksumOfFile(file);
    }
  }
  return by_name;
}

void WrittenFiles::CarryOver() const {
  for (const auto& [name, checksum] : Checksums()) WriteNote(folder_, name, checksum);
}

void WrittenFiles::RemoveUnlisted() const {
  for (const auto& [name, checksums] : checksums_) {
    if (!listed_.contains(name) && IsOurs(folder_.path / name)) Remove(folder_.path / name);
  }
}

void WrittenFiles::DiscardUnfinished() const {
  RemoveUnlisted();
  RemoveSurveyAndTiles(folder_);
}

// The summary and the journal go last, because they are what tells a later run that the rest is ours.
void WrittenFiles::DiscardAll() const {
  if (LoadSummary(folder_.Earlier())) WrittenFiles(folder_.Earlier()).DiscardAll();
  for (const auto& [name, checksums] : checksums_) {
    if (IsOurs(folder_.path / name)) Remove(folder_.path / name);
  }
  RemoveWorkFiles(folder_);
  if (has_summary_) Remove(folder_.Summary());
  RemoveIfEmpty(folder_.path);
}

// The summary moves last and comes back first, so BringBackEarlier mends either if it is cut short.
void WrittenFiles::SetAside() const {
  RemoveUnlisted();
  const SlideFolder earlier = folder_.Earlier();
  if (!has_results_ || earlier.IsBlocked() || !NamesIn(earlier.path).empty()) return;
  MakeFolder(earlier.path);
  for (const std::string& name : listed_) {
    if (IsOurs(folder_.path / name)) Move(folder_.path / name, earlier);
  }
  Move(folder_.Summary(), earlier);
}

void RequireReplaceable(const Path& file, const SlideFolder& folder) {
  if (IsOccupied(file) && !WrittenFiles(folder).IsOurs(file)) throw SlideError("{}", DescribeForeign(file));
}

void PublishWithNote(DraftFile& file, const SlideFolder& folder, DraftFile::Safety safety) {
  RequireReplaceable(file.final_path(), folder);
  WriteNote(folder, file.final_path().filename(), file.Checksum());
  file.Publish(safety);
}

void PublishWithNote(const Path& path, std::string_view bytes, const SlideFolder& folder) {
  DraftFile file(path);
  file.Append(bytes);
  PublishWithNote(file, folder, DraftFile::Safety::kAtomic);
}

void BringBackEarlier(const SlideFolder& folder) {
  const SlideFolder earlier = folder.Earlier();
  if (!fs::is_directory(earlier.path)) return;
  const std::optional<Summary> current = LoadSummary(folder);
  const bool has_results = current && current->row.HasResults();
  const bool has_earlier_summary = LoadSummary(earlier).has_value();
  if (has_results == has_earlier_summary) return;  // no move of ours leaves it so
  std::set<std::string> names = WrittenFiles(has_results ? folder : earlier).listed();
  std::erase_if(names, [&](const std::string& name) { return !IsOccupied(earlier.path / name); });
  for (const std::string& name : names) {
    if (IsOccupied(folder.path / name)) throw SlideError("{}", DescribeForeign(folder.path / name));
  }
  if (!current && IsOccupied(folder.Summary())) throw SlideError("{}", DescribeForeign(folder.Summary()));
  if (has_earlier_summary) Move(earlier.Summary(), folder);
  for (const std::string& name : names) Move(earlier.path / name, folder);
  RemoveIfEmpty(earlier.path);
}

void RemoveWorkFiles(const SlideFolder& folder) {
  DraftFile::RemoveLeftovers(folder.path);
  RemoveSurveyAndTiles(folder);
  RemoveNotes(folder);
}

bool HasNote(const SlideFolder& folder, const std::string& name, const std::string& checksum) {
  std::error_code absent;
  return fs::exists(folder.Journal() / (name + kNoteSeparator + checksum), absent);
}

void RemoveNotes(const SlideFolder& folder) {
  for (const std::string& name : NamesIn(folder.Journal())) {
    if (IsNote(name)) Remove(folder.Journal() / name);
  }
  RemoveIfEmpty(folder.Journal());
}

}  // namespace slidemill
