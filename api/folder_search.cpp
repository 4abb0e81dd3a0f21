#include "api/folder_search.h"

#include <algorithm>
#include <set>
#include <span>

#include "core/error.h"
#include "core/text.h"
#include "input/fingerprint.h"
#include "input/tiff/ome_xml.h"
#include "input/zarr/zarr_image.h"
#include "results/folders.h"

namespace slidemill {
namespace {

// Formats that we cannot read are here too, so that they get a row and a reason rather than being passed over.
bool LooksLikeSlide(const Path& path) {
  return HasExtension(
      path, {".svs", ".tif", ".tiff",    ".btf", ".tf2", ".tf8", ".qptiff", ".ndpi", ".mrxs", ".scn",    ".vms",
             ".vmu", ".bif", ".svslide", ".dcm", ".png", ".jpg", ".jpeg",   ".czi",  ".vsi",  ".isyntax"});
}

// MIRAX and VSI keep their pixels in a folder named for the slide, and slidemill's own output folders hold no input.
bool IsExpectedBeside(const std::vector<Path>& slides, const Path& other) {
  const std::string name = other.filename();
  const bool is_of_vsi =
      name.size() > 2 && name.starts_with('_') && name.ends_with('_') &&
      std::ranges::binary_search(slides, other.parent_path() / (name.substr(1, name.size() - 2) + ".vsi"));
  std::error_code unreadable;
  return is_of_vsi || std::ranges::binary_search(slides, Path(other) += ".mrxs") ||
         std::filesystem::exists(JobFolder{other}.Lock(), unreadable);
}

std::string DescribePassedOver(const Path& folder, std::vector<Path> others) {
  constexpr size_t kMostNamed = 5;
  std::ranges::sort(others);
  std::vector<std::string> names;
  for (const Path& other : std::span(others).first(std::min(others.size(), kMostNamed))) {
    names.push_back(other.lexically_relative(folder));
  }
  if (others.size() > kMostNamed) names.emplace_back("...");
  return fmt::format("{} subfolder(s) or file(s) of no known kind in {} are passed over: {}; name any that are slides",
                     others.size(), folder.string(), Join(names, ", "));
}

// A file that cannot be read stands for itself, so that it gets a row and a reason.
std::string SeriesOrName(const Path& file) try {
  const std::string series = DicomSeriesOf(file);
  return series.empty() ? file.string() : series;
} catch (const SlideError&) {
  return file;
}

std::set<Path> OthersOfSet(const Path& file) try {
  return IsZarr(file) ? std::set<Path>() : OtherFilesOfOmeSet(file);
} catch (const SlideError&) {
  return {};
}

class Search {
 public:
  explicit Search(bool is_recursive) : is_recursive_(is_recursive) {}

  FolderContents From(const Path& top) {
    Visit(top);
    if (found_.slides.empty()) {
      throw UsageError("there are no slides in {}{}", top.string(),
                       is_recursive_ ? " or its subfolders" : "; subfolders are not searched without --recursive");
    }
    if (!passed_over_.empty()) found_.warnings.insert(found_.warnings.begin(), DescribePassedOver(top, passed_over_));
    return std::move(found_);
  }

 private:
  // A link may lead to a folder that has been searched.
  void Visit(const Path& folder) {
    std::vector<Path> slides;
    std::vector<Path> others;
    std::error_code error;
    if (!visited_.insert(std::filesystem::canonical(folder, error)).second && !error) return;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      std::error_code dangling;
      if (entry.path().filename().string().starts_with('.')) continue;
      const bool is_slide = entry.is_directory(dangling) ? HasExtension(entry.path(), {".zarr"}) && IsZarr(entry.path())
                                                         : LooksLikeSlide(entry.path());
      (is_slide ? slides : others).push_back(entry.path());
    }
    if (error) throw UsageError("cannot list {}: {}", folder.string(), error.message());
    std::ranges::sort(slides);
    std::ranges::sort(others);
    AddSlides(slides);
    for (const Path& other : others) {
      if (IsExpectedBeside(slides, other) || of_sets_.contains(other)) continue;
      if (is_recursive_ && std::filesystem::is_directory(other, error) && !HasExtension(other, {".zarr"})) {
        Visit(other);
      } else {
        passed_over_.push_back(other);
      }
    }
  }

  void AddSlides(const std::vector<Path>& files) {
    std::set<std::string> series;
    for (const Path& file : files) {
      if (HasExtension(file, {".dcm"}) && !series.insert(SeriesOrName(file)).second) continue;
      const std::set<Path> others = OthersOfSet(file);
      if (!of_sets_.contains(file) || others.empty()) found_.slides.push_back(file);
      of_sets_.insert(others.begin(), others.end());
    }
  }

  bool is_recursive_;
  FolderContents found_;
  std::vector<Path> passed_over_;
  std::set<Path> visited_;
  std::set<Path> of_sets_;  // the further files of the OME-TIFF sets that have been found
};

}  // namespace

FolderContents SearchFolder(const Path& folder, bool is_recursive) { return Search(is_recursive).From(folder); }

bool HasExtension(const Path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, Lowercase(path.extension().string())) > 0;
}

}  // namespace slidemill
