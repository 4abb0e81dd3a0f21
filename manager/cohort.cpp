#include "manager/cohort.h"

#include <algorithm>
#include <map>
#include <span>

#include "core/encoding.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"
#include "core/units.h"
#include "manager/manifest.h"
#include "results/outputs.h"

namespace slidemill {
namespace {

constexpr size_t kLargestManifest = 64 << 20;
constexpr size_t kLongestId = 200;  // bytes

bool HasExtension(const Path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, Lowercase(path.extension().string())) > 0;
}

// Formats that we cannot read are here too, so that they get a row and a reason rather than being passed over.
bool LooksLikeSlide(const Path& path) {
  return HasExtension(
      path, {".svs", ".tif", ".tiff",    ".btf", ".tf2", ".tf8", ".qptiff", ".ndpi", ".mrxs", ".scn",    ".vms",
             ".vmu", ".bif", ".svslide", ".dcm", ".png", ".jpg", ".jpeg",   ".czi",  ".vsi",  ".isyntax"});
}

// As R, pandas, databases and spreadsheets write it.
bool IsMissing(const std::string& cell) {
  constexpr std::array<std::string_view, 6> kSpellings{"", "na", "n/a", "#n/a", "nan", "null"};
  return std::ranges::count(kSpellings, Lowercase(cell)) > 0;
}

// A manifest from Windows parts folders with backslashes.
Path LocateFromManifest(const Path& folder, std::string written) {
  std::error_code unreadable;
  if (written.find('\\') != std::string::npos && !std::filesystem::exists(folder / written, unreadable)) {
    std::ranges::replace(written, '\\', '/');
  }
  return folder / written;
}

std::string FileIn(int column, const std::vector<std::string>& cells, const Path& manifest) {
  if (column < 0 || IsMissing(cells[column])) return {};
  return std::filesystem::absolute(LocateFromManifest(manifest.parent_path(), cells[column])).string();
}

// A MIRAX slide has its pixels in a folder of its name, and slidemill's own output folders hold no input.
bool IsExpectedBeside(const std::vector<Path>& slides, const Path& other) {
  std::error_code unreadable;
  return std::ranges::binary_search(slides, Path(other) += ".mrxs") ||
         std::filesystem::exists(JobFolder{other}.Lock(), unreadable);
}

std::string DescribePassedOver(const Path& folder, std::vector<Path> others) {
  constexpr size_t kMostNamed = 5;
  std::ranges::sort(others);
  std::vector<std::string> names;
  for (const Path& other : std::span(others).first(std::min(others.size(), kMostNamed))) {
    names.push_back(other.filename());
  }
  if (others.size() > kMostNamed) names.emplace_back("...");
  return fmt::format("{} subfolder(s) or file(s) of no known kind in {} are passed over: {}; name any that are slides",
                     others.size(), folder.string(), Join(names, ", "));
}

class CohortBuilder {
 public:
  explicit CohortBuilder(std::optional<double> mpp) : mpp_(mpp) {}

  Cohort Take() { return std::move(cohort_); }

  void AddInput(const Path& input) {
    std::error_code unreadable;
    if (input.empty()) throw UsageError("an input's name is empty");
    if (std::filesystem::is_directory(input, unreadable)) return AddFolder(input);
    if (HasExtension(input, {".csv", ".tsv", ".txt"})) return AddManifest(input);
    AddSlide(input.string(), input, input.stem().string(), mpp_);
  }

 private:
  void AddSlide(const std::string& as_written, const Path& file, std::string_view name, std::optional<double> mpp) {
    cohort_.slides.push_back({SafeId(name), as_written, std::filesystem::absolute(file).string(), mpp});
    cohort_.cells.emplace_back();
  }

  // Subfolders are not searched: some formats keep their own tiles in them.
  void AddFolder(const Path& folder) {
    std::vector<Path> files;
    std::vector<Path> others;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      std::error_code dangling;
      if (entry.path().filename().string().starts_with('.')) continue;
      (LooksLikeSlide(entry.path()) && !entry.is_directory(dangling) ? files : others).push_back(entry.path());
    }
    if (error) throw UsageError("cannot list {}: {}", folder.string(), error.message());
    if (files.empty()) {
      throw UsageError("there are no slides in {}; subfolders are not searched, so name those, or write a manifest",
                       folder.string());
    }
    std::ranges::sort(files);
    std::erase_if(others, [&](const Path& other) { return IsExpectedBeside(files, other); });
    if (!others.empty()) cohort_.warnings.push_back(DescribePassedOver(folder, std::move(others)));
    bool has_dicom = false;
    for (const Path& file : files) {
      if (!HasExtension(file, {".dcm"})) {
        AddSlide(file.string(), file, file.stem().string(), mpp_);
      } else if (!std::exchange(has_dicom, true)) {
        cohort_.warnings.push_back(
            fmt::format("the DICOM files in {} are taken as the levels of one slide, that of {}; any other slide among "
                        "them is passed over, and needs a folder of its own",
                        folder.string(), file.filename().string()));
        AddSlide(file.string(), file,
                 std::filesystem::absolute(file).lexically_normal().parent_path().filename().string(), mpp_);
      }
    }
  }

  void AddManifest(const Path& path) {
    const std::string name = path.string();
    const Manifest manifest = ParseManifest(DecodeText(ReadUserFile(path, kLargestManifest), name), name);
    if (manifest.rows.empty()) throw UsageError("{} lists no slides", name);
    const int path_column = manifest.Find("path");
    const int id_column = manifest.Find("id");
    const int mpp_column = manifest.Find("mpp");
    std::map<int, size_t> carried;  // from the manifest's column to the cohort's
    for (int column = 0; column < std::ssize(manifest.columns); ++column) {
      if (column != path_column && column != id_column && column != mpp_column) {
        carried[column] = PlaceOfColumn(manifest.columns[column]);
      }
    }

    for (const auto& [line, cells] : manifest.rows) {
      const std::string& written = cells[path_column];
      if (written.empty()) throw UsageError("{}:{}: the row has no path", name, line);
      std::optional<double> mpp = mpp_;
      if (mpp_column >= 0 && !IsMissing(cells[mpp_column])) {
        mpp = ParseMpp(cells[mpp_column]);
        if (!mpp) {
          throw UsageError("{}:{}: mpp cannot be \"{}\"; give microns per pixel, such as 0.25, or leave the cell empty",
                           name, line, cells[mpp_column]);
        }
      }
      const Path file = LocateFromManifest(path.parent_path(), written);
      AddSlide(written, file, id_column >= 0 && !cells[id_column].empty() ? cells[id_column] : file.stem().string(),
               mpp);
      cohort_.slides.back().roi = FileIn(manifest.Find("roi"), cells, path);
      cohort_.slides.back().labels = FileIn(manifest.Find("labels"), cells, path);
      cohort_.cells.back().resize(cohort_.column_names.size());
      for (const auto& [from, to] : carried) cohort_.cells.back()[to] = cells[from];
    }
  }

  size_t PlaceOfColumn(const std::string& name) {
    std::vector<std::string>& names = cohort_.column_names;
    const size_t place = std::ranges::find(names, name) - names.begin();
    if (place == names.size()) names.push_back(name);
    return place;
  }

  std::optional<double> mpp_;
  Cohort cohort_;
};

}  // namespace

Cohort ListCohort(const std::vector<std::string>& inputs, std::optional<double> mpp) {
  CohortBuilder builder(mpp);
  for (const std::string& input : inputs) builder.AddInput(input);
  return builder.Take();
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
