#include "api/cohort.h"

#include <algorithm>
#include <map>

#include "api/folder_search.h"
#include "api/joined_table.h"
#include "api/manifest.h"
#include "api/open_study.h"
#include "api/run_record.h"
#include "core/csv_cell.h"
#include "core/encoding.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "core/units.h"
#include "core/url.h"
#include "input/zarr/zarr_image.h"
#include "results/folders.h"
#include "results/transform_file.h"

namespace slidemill {
namespace {

constexpr size_t kLargestManifest = 64 << 20;
constexpr size_t kLongestId = 200;  // bytes

// A manifest from Windows parts folders with backslashes.
Path LocateFromManifest(const Path& folder, std::string written) {
  if (IsUrl(written)) return written;
  std::error_code unreadable;
  if (written.find('\\') != std::string::npos && !std::filesystem::exists(folder / written, unreadable)) {
    std::ranges::replace(written, '\\', '/');
  }
  return folder / written;
}

std::string FileIn(int column, const std::vector<std::string>& cells, const Path& manifest) {
  if (column < 0 || IsMissing(cells[column])) return {};
  if (IsUrl(cells[column])) return RegisterUrl(cells[column]);
  return std::filesystem::absolute(LocateFromManifest(manifest.parent_path(), cells[column])).string();
}

// The name of a folder may end in a slash.
std::string DefaultIdOf(const Path& file) {
  const Path shown = WithoutSecrets(file.native());
  return (shown.has_filename() ? shown : shown.parent_path()).stem();
}

// A link in any other column is the user's own text.
bool NamesFile(std::string_view column) {
  return std::ranges::count(std::array{"roi", "labels", "objects"}, Lowercase(column)) > 0;
}

std::optional<int> ParseSeries(const std::string& cell) {
  const double number = ParseLocalNumber(cell).value_or(-1);
  if (number < 0 || number > INT32_MAX || number != static_cast<int>(number)) return std::nullopt;
  return static_cast<int>(number);
}

class CohortBuilder {
 public:
  CohortBuilder(const ListingOptions& options, bool wants_objects) : options_(options), wants_objects_(wants_objects) {
    cohort_.folders = {std::filesystem::current_path()};
  }

  Cohort Take() { return std::move(cohort_); }

  void AddInput(const Path& input) {
    std::error_code unreadable;
    if (input.empty()) throw UsageError("an input's name is empty");
    if (IsUrl(input.native()) || IsZarr(input))
      return AddSlide(input.string(), input, DefaultIdOf(input), options_.mpp);
    if (std::filesystem::is_directory(input, unreadable)) return AddFolder(input);
    if (IsNamedAsTable(input)) return AddManifest(input);
    AddSlide(input.string(), input, input.stem().string(), options_.mpp);
  }

  // A slide that gets outlines or labels of its own leaves the earlier run's objects behind.
  void AddColumns(const Path& path) {
    const JoinedTable table = JoinTable(path, ManifestOf(cohort_));
    const Manifest header{table.columns};
    AddStartOfPaths(std::filesystem::absolute(path).parent_path());
    std::map<int, size_t> carried;
    for (int column = 0; column < std::ssize(table.columns); ++column) {
      const std::string name = Lowercase(table.columns[column]);
      if (name == "mpp" || name == "series")
        throw UsageError("{}: --with cannot change the {} of slides; give it in a manifest", path.string(), name);
      if (name == "path" || name == "id") continue;
      const auto known = std::ranges::find(cohort_.column_names, name, Lowercase);
      carried[column] = PlaceOfColumn(known != cohort_.column_names.end() ? *known : table.columns[column]);
    }
    for (size_t i = 0; i < cohort_.slides.size(); ++i) {
      const std::optional<std::vector<std::string>>& cells = table.cells[i];
      if (!cells) continue;
      SlideInput& slide = cohort_.slides[i];
      if (const std::string roi = FileIn(header.Find("roi"), *cells, path); !roi.empty()) slide.roi = roi;
      const std::string labels = FileIn(header.Find("labels"), *cells, path);
      const std::string objects = FileIn(header.Find("objects"), *cells, path);
      if (!labels.empty() || !objects.empty()) {
        slide.labels = labels;
        slide.objects = labels.empty() ? objects : "";
        LeaveEarlierObjects(slide);
      }
      CarryCells(i, header, *cells, carried, path);
    }
  }

 private:
  static void LeaveEarlierObjects(SlideInput& slide) {
    slide.earlier.clear();
    if (slide.file.empty()) slide.file = std::filesystem::absolute(slide.path);
  }

  void AddSlide(const std::string& as_written, const Path& file, std::string_view name, std::optional<double> mpp) {
    const bool is_url = IsUrl(as_written);
    cohort_.slides.push_back({SafeId(name), WithoutSecrets(as_written),
                              is_url ? RegisterUrl(as_written) : std::filesystem::absolute(file).string(), mpp});
    if (is_url) cohort_.slides.back().urls.push_back(as_written);
    cohort_.slides.back().series = options_.series;
    cohort_.cells.emplace_back();
  }

  // A DICOM slide is named for its folder, and if that holds several, for its first file too.
  void AddFolder(const Path& folder) {
    const bool holds_results = ReadJobStatus({folder}).has_value();
    if (holds_results && wants_objects_) return AddEarlierRun(folder);
    FolderContents contents;
    try {
      contents = SearchFolder(folder, options_.is_recursive);
    } catch (const UsageError&) {
      if (!holds_results) throw;
      return AddEarlierRun(folder);
    }
    std::ranges::copy(contents.warnings, std::back_inserter(cohort_.warnings));
    std::map<Path, int> dicom_slides;  // by folder
    for (const Path& file : contents.slides) dicom_slides[file.parent_path()] += HasExtension(file, {".dcm"}) ? 1 : 0;
    for (const Path& file : contents.slides) {
      std::string name = file.stem();
      if (HasExtension(file, {".dcm"})) {
        const std::string of_folder = std::filesystem::absolute(file).lexically_normal().parent_path().filename();
        name = dicom_slides[file.parent_path()] > 1 ? fmt::format("{}-{}", of_folder, name) : of_folder;
      }
      AddSlide(file.string(), file, name, options_.mpp);
    }
  }

  // The working folder stays last, since a manifest's paths start at its own.
  void AddStartOfPaths(const Path& folder) {
    if (std::ranges::count(cohort_.folders, folder.string()) == 0)
      cohort_.folders.insert(cohort_.folders.end() - 1, folder);
  }

  void AddEarlierRun(const Path& folder) {
    if (wants_objects_ && (options_.mpp || options_.series))
      throw UsageError("--mpp and --series cannot change the objects of an earlier run");
    Cohort earlier = CohortOfStudy(OpenStudy(folder));
    for (const std::string& start : earlier.folders) AddStartOfPaths(start);
    if (!wants_objects_) std::ranges::copy(earlier.warnings, std::back_inserter(cohort_.warnings));
    std::vector<size_t> places;
    for (const std::string& name : earlier.column_names) places.push_back(PlaceOfColumn(name));
    for (size_t i = 0; i < earlier.slides.size(); ++i) {
      SlideInput& slide = cohort_.slides.emplace_back(std::move(earlier.slides[i]));
      std::vector<std::string>& cells = cohort_.cells.emplace_back(cohort_.column_names.size());
      for (size_t column = 0; column < places.size(); ++column) cells[places[column]] = earlier.cells[i][column];
      if (wants_objects_) continue;
      LeaveEarlierObjects(slide);
      if (options_.mpp) slide.mpp = options_.mpp;
      if (options_.series) slide.series = options_.series;
    }
  }

  // A study may have a column of that name for something else, such as a batch.
  int FindSeriesColumn(const Manifest& manifest, const std::string& name) {
    const int column = manifest.Find("series");
    if (column < 0) return column;
    for (const auto& [line, cells] : manifest.rows) {
      if (IsMissing(cells[column]) || ParseSeries(cells[column])) continue;
      cohort_.warnings.push_back(
          fmt::format("{}:{}: the series \"{}\" is no whole number from 0, so that column chooses no images, and is "
                      "only carried along",
                      name, line, cells[column]));
      return -1;
    }
    return column;
  }

  std::optional<double> MppOfRow(const std::string& cell, const std::string& manifest, int64_t line) const {
    if (IsMissing(cell)) return options_.mpp;
    if (const std::optional<double> mpp = ParseMpp(cell)) return mpp;
    throw UsageError("{}:{}: mpp cannot be \"{}\"; give microns per pixel, such as 0.25, or leave the cell empty",
                     manifest, line, cell);
  }

  void AddManifest(const Path& path) {
    const std::string name = path.string();
    const Manifest manifest = ParseManifest(ReadTable(path, kLargestManifest), name);
    if (manifest.rows.empty()) throw UsageError("{} lists no slides", name);
    AddStartOfPaths(std::filesystem::absolute(path).parent_path());
    const int path_column = manifest.Find("path");
    const int id_column = manifest.Find("id");
    const int mpp_column = manifest.Find("mpp");
    const int series_column = FindSeriesColumn(manifest, name);
    std::map<int, size_t> carried;  // from the manifest's column to the cohort's
    for (int column = 0; column < std::ssize(manifest.columns); ++column) {
      if (column != path_column && column != id_column && column != mpp_column) {
        carried[column] = PlaceOfColumn(manifest.columns[column]);
      }
    }

    for (const auto& [line, cells] : manifest.rows) {
      const std::string& written = cells[path_column];
      if (written.empty()) throw UsageError("{}:{}: the row has no path", name, line);
      const std::optional<double> mpp = mpp_column >= 0 ? MppOfRow(cells[mpp_column], name, line) : options_.mpp;
      const Path file = LocateFromManifest(path.parent_path(), written);
      AddSlide(written, file, id_column >= 0 && !cells[id_column].empty() ? cells[id_column] : DefaultIdOf(file), mpp);
      cohort_.slides.back().roi = FileIn(manifest.Find("roi"), cells, path);
      cohort_.slides.back().labels = FileIn(manifest.Find("labels"), cells, path);
      if (cohort_.slides.back().labels.empty())
        cohort_.slides.back().objects = FileIn(manifest.Find("objects"), cells, path);
      if (series_column >= 0 && !IsMissing(cells[series_column])) {
        cohort_.slides.back().series = ParseSeries(cells[series_column]);
      }
      CarryCells(cohort_.slides.size() - 1, manifest, cells, carried, path);
    }
  }

  void CarryCells(size_t slide, const Manifest& manifest, const std::vector<std::string>& cells,
                  const std::map<int, size_t>& carried, const Path& path) {
    // A study may have a column of that name for something else.
    if (const int column = manifest.Find("transform"); column >= 0 && cells[column].ends_with(kTransformSuffix))
      cohort_.slides[slide].transform = FileIn(column, cells, path);
    cohort_.cells[slide].resize(cohort_.column_names.size());
    for (const auto& [from, to] : carried) {
      cohort_.cells[slide][to] = NamesFile(manifest.columns[from]) ? WithoutSecrets(cells[from]) : cells[from];
      if (NamesFile(manifest.columns[from]) && IsUrl(cells[from])) cohort_.slides[slide].urls.push_back(cells[from]);
    }
  }

  size_t PlaceOfColumn(const std::string& name) {
    std::vector<std::string>& names = cohort_.column_names;
    const size_t place = std::ranges::find(names, name) - names.begin();
    if (place == names.size()) names.push_back(name);
    return place;
  }

  ListingOptions options_;
  bool wants_objects_;
  Cohort cohort_;
};

}  // namespace

Cohort ListCohort(const std::vector<std::string>& inputs, const ListingOptions& options, bool wants_objects) {
  CohortBuilder builder(options, wants_objects);
  for (const std::string& input : inputs) builder.AddInput(input);
  if (options.with) builder.AddColumns(*options.with);
  return builder.Take();
}

StoredStudy ManifestOf(const Cohort& cohort) {
  StoredStudy manifest{.column_names = cohort.column_names};
  for (size_t i = 0; i < cohort.slides.size(); ++i) {
    manifest.slides.push_back({.id = cohort.slides[i].id, .cells = cohort.cells[i]});
    manifest.slides.back().cells.resize(cohort.column_names.size());
  }
  return manifest;
}

std::string FileInColumn(const Cohort& cohort, size_t slide, std::string_view column, const Path& manifest) {
  const auto place = std::ranges::find(cohort.column_names, column, Lowercase) - cohort.column_names.begin();
  return place < std::ssize(cohort.cells[slide]) ? FileIn(static_cast<int>(place), cohort.cells[slide], manifest) : "";
}

void CheckIdsDiffer(const Cohort& cohort, const std::set<std::string>& folders) {
  std::map<std::string_view, std::string_view> paths;
  for (const SlideInput& slide : cohort.slides) {
    const auto [other, is_new] = paths.emplace(slide.id, slide.path);
    if (!is_new) {
      throw UsageError("{} and {} both have the id \"{}\"; give each its own in a manifest's id column", other->second,
                       slide.path, slide.id);
    }
  }
  std::map<std::wstring, std::string_view> names;
  for (const std::string& folder : folders) {
    if (IsUtf8(folder)) names.emplace(FoldCase(folder), folder);
  }
  for (const SlideInput& slide : cohort.slides) {
    const auto [other, is_new] = names.emplace(FoldCase(slide.id), slide.id);
    if (is_new || folders.contains(slide.id)) continue;
    throw UsageError(
        "the id \"{}\" of {} differs only in case from \"{}\", so some file systems give them one folder; give it "
        "another in a manifest's id column",
        slide.id, slide.path, other->second);
  }
}

std::string SafeId(std::string_view name) {
  std::string id(name);
  const bool is_ascii = std::ranges::all_of(id, [](unsigned char byte) { return byte < 0x80; });
  const bool is_text = is_ascii || IsUtf8(id);
  std::ranges::replace_if(
      id,
      [=](unsigned char byte) {
        return byte < ' ' || byte == 0x7f || byte == '/' || byte == '\\' || (byte >= 0x80 && !is_text);
      },
      '_');
  if (id.empty() || id[0] == '.' || LooksLikeFormula(id) ||
      std::ranges::count(JobFolder::kReservedNames, Lowercase(id)) > 0) {
    id.insert(0, "_");
  }
  if (id.size() <= kLongestId) return id;
  size_t kept = kLongestId - 17;
  while ((id[kept] & 0xc0) == 0x80) --kept;  // not in the middle of a character
  return fmt::format("{}-{:016x}", id.substr(0, kept), Hash(id));
}

std::optional<double> ParseMpp(std::string_view text) {
  std::string with_point(text);
  std::ranges::replace(with_point, ',', '.');
  const Quantity mpp = ParseQuantity(with_point).value_or(Quantity{});
  if ((mpp.unit != Unit::kNone && mpp.unit != Unit::kMicrons) || mpp.value < 0.001 || mpp.value > 1000) {
    return std::nullopt;
  }
  return mpp.value;
}

}  // namespace slidemill
