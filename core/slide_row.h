// A slide as the user names it, and as slides.csv reports it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slidemill {

// Which planes of a file a pipeline for channels reads.
struct PlaneChoice {
  static constexpr int kAllTimePoints =
      INT32_MAX;  // The time points' channels follow each other, as the cycles of a staining.

  std::string channel_names;  // The names are parted by commas, and replace the file's own.
  std::optional<int> z_plane;
  std::optional<int> time_point;

  bool operator==(const PlaneChoice&) const = default;
};

struct SlideInput {
  std::string id;    // safe as a folder's name and as a cell
  std::string path;  // as the user wrote it
  std::string file;  // where to open it, from any working directory
  std::optional<double> mpp;
  std::string roi;     // a file of regions, if there is one; like `file`
  std::string labels;  // the same for a label image
  std::optional<int> series;
  std::string objects;                // a file of another tool's outlines
  std::string earlier;                // the slide's folder in an earlier run, whose objects are taken
  std::string earlier_set;            // the name of that run's further set, to take in place of its first
  std::string earlier_roi;            // the file of that run's regions, if it did not store them and they were found
  std::optional<PlaneChoice> planes;  // Set if the pipeline reads channels.
  std::string corrections;            // a file of what the user has corrected in the viewer
  std::string transform;              // a map from `register`
  std::string exclusion;              // why the user has excluded the slide, if so

  std::vector<std::string>
      urls;  // The URLs are whole, with any secret. Each rank registers them, and nobody shows them.
};

// A slide is pending only in the table of a job that has not ended.
enum class Status : uint8_t { kPending, kOk, kNoTissue, kPartial, kFailed, kExcluded };

inline constexpr std::array<std::string_view, 6> kStatusNames{"pending", "ok",     "no_tissue",
                                                              "partial", "failed", "excluded"};
inline std::string_view NameOf(Status status) { return kStatusNames.at(static_cast<size_t>(status)); }

// The columns of slides.csv that follow `message`. Those in microns are empty for a slide without a scale.
inline constexpr std::array<std::string_view, 10> kFigureNames{
    "mpp",           "analysis_mpp",      "width",          "height",          "tissue_area_mm2", "objects_per_mm2",
    "mean_area_um2", "oversize_area_um2", "marks_area_mm2", "damaged_area_mm2"};

struct SlideRow {
  Status status = Status::kPending;
  std::optional<int64_t> objects;
  std::string message;
  std::array<std::optional<double>, kFigureNames.size()> figures;
  int tiles = 0;
  std::map<std::string, std::optional<double>> optional_figures;
  std::string stain;  // empty where there is no tissue to tell it by
  std::optional<double> blurred_share;

  // By one of kFigureNames.
  std::optional<double>& Figure(std::string_view name) { return figures.at(IndexOf(name)); }
  std::optional<double> Figure(std::string_view name) const { return figures.at(IndexOf(name)); }
  static size_t IndexOf(std::string_view name) { return std::ranges::find(kFigureNames, name) - kFigureNames.begin(); }

  bool HasResults() const { return status == Status::kOk || status == Status::kNoTissue || status == Status::kPartial; }
};

// A slide in an output folder.
struct StoredSlide {
  std::string id;
  SlideRow row;
  std::string path;                // as the user wrote it
  std::vector<std::string> cells;  // of the manifest's other columns
};

// The slides of a job, in the user's order, with the manifests' other columns.
struct Cohort {
  std::vector<SlideInput> slides;
  std::vector<std::string> column_names;
  std::vector<std::vector<std::string>> cells;  // per slide; a row may be shorter than the names
  std::vector<std::string> warnings;            // about files that were passed over
  std::vector<std::string> folders;             // The relative paths of slides and in cells start at one of these.
};

}  // namespace slidemill
