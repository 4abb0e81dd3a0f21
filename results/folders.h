// What an output folder holds, and where.
#pragma once

#include <array>
#include <string_view>

#include "core/file.h"
#include "core/slide_row.h"

namespace slidemill {

// The data files that slidemill reads back. export/ has all that --write chooses among.
inline constexpr std::string_view kTableName = "objects.csv";
inline constexpr std::string_view kGeoJsonName = "objects.geojson";
inline constexpr std::string_view kParquetName = "objects.parquet";
inline constexpr std::string_view kLabelsName = "labels.tif";
inline constexpr std::string_view kImageName = "image.tif";

// Beside its data files and summary.json, a finished slide has these.
inline constexpr std::string_view kOverviewName = "overview.png";
inline constexpr std::string_view kLayoutName = "layout.json";
inline constexpr std::string_view kReportPartName = "report.json";

inline constexpr std::string_view kStartOfSetsWork = "set-";

// OUT/ID
struct SlideFolder {
  Path path;
  std::string set;  // With this, it stands for that set of the slide's objects, and not for the first.

  // A further set has its name in those of its files, as in objects.glands.csv.
  std::string NameOfData(std::string_view of_first_set) const {
    std::string name(of_first_set);
    return set.empty() ? name : name.insert(name.find('.'), "." + set);
  }
  Path Data(std::string_view of_first_set) const { return path / NameOfData(of_first_set); }
  Path Summary() const { return path / "summary.json"; }
  Path Overview() const { return path / kOverviewName; }
  Path ReportPart() const { return path / kReportPartName; }
  Path Journal() const { return path / ".journal"; }
  Path InputVersions() const { return Journal() / "inputs"; }
  Path ModelAnswers() const { return Journal() / "patches"; }
  Path Layout() const { return path / kLayoutName; }
  Path LayoutInJournal() const { return Journal() / kLayoutName; }
  // Each further set has a survey and a journal of its own, within the slide's.
  SlideFolder WorkOfSet(int index) const {
    return {Journal() / (std::string(kStartOfSetsWork) + std::to_string(index))};
  }
  SlideFolder Drafts() const { return {Journal()}; }
  Path MadeRegions() const { return Journal() / "regions.json"; }
  // Where the results of an earlier run wait while the slide is failed.
  SlideFolder Earlier() const { return {path / ".earlier"}; }

  // Whether something other than a folder has its name.
  bool IsBlocked() const {
    return std::filesystem::exists(std::filesystem::symlink_status(path)) && !std::filesystem::is_directory(path);
  }
};

inline SlideFolder FolderOfEarlierRun(const SlideInput& slide) { return {slide.earlier, slide.earlier_set}; }

// OUT
struct JobFolder {
  // No slide may have one of these as its id.
  static constexpr std::array<std::string_view, 3> kReservedNames{"slides.csv", "run.json", "report.html"};

  Path path;

  Path SlideTable() const { return path / kReservedNames[0]; }
  Path RunRecord() const { return path / kReservedNames[1]; }
  Path Report() const { return path / kReservedNames[2]; }
  Path RegionTable() const { return path / "regions.csv"; }
  Path Lock() const { return path / ".lock"; }
  Path CrashCounts() const { return path / ".deaths"; }
  SlideFolder Slide(std::string_view id) const { return {path / id}; }

  // A job writes its token into the lock's file. Throws OutputError if that is gone or holds another, as when the
  // folder has been deleted and a second job has made it again.
  void CheckHeldBy(std::string_view token) const;
};

}  // namespace slidemill
