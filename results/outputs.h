// What an output folder holds, and where.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/file.h"

namespace slidemill {

// The data files, which --write chooses among. The numbers are stored in journals.
enum class Output : uint8_t { kTable = 0, kGeoJson = 1, kLabels = 2, kImage = 3 };

struct OutputKind {
  Output output;
  std::string_view word;  // for --write
  std::string_view file_name;
};

inline constexpr std::array<OutputKind, 4> kOutputKinds{{
    {Output::kTable, "table", "objects.csv"},
    {Output::kGeoJson, "geojson", "objects.geojson"},
    {Output::kLabels, "labels", "labels.tif"},
    {Output::kImage, "image", "image.tif"},
}};

inline const OutputKind& KindOf(Output output) { return kOutputKinds.at(static_cast<size_t>(output)); }

// Beside those and summary.json, a finished slide has these.
inline constexpr std::string_view kOverviewName = "overview.png";
inline constexpr std::string_view kReportPartName = "report.json";

// OUT/ID
struct SlideFolder {
  Path path;

  Path Summary() const { return path / "summary.json"; }
  Path Overview() const { return path / kOverviewName; }
  Path ReportPart() const { return path / kReportPartName; }
  Path Journal() const { return path / ".journal"; }
  Path InputVersions() const { return Journal() / "inputs"; }
  // Where the results of an earlier run wait while the slide is failed.
  SlideFolder Earlier() const { return {path / ".earlier"}; }
  Path DataFile(Output output) const { return path / KindOf(output).file_name; }

  // Whether something other than a folder has its name.
  bool IsBlocked() const {
    return std::filesystem::exists(std::filesystem::symlink_status(path)) && !std::filesystem::is_directory(path);
  }
};

// OUT
struct JobFolder {
  // No slide may have one of these as its id.
  static constexpr std::array<std::string_view, 3> kReservedNames{"slides.csv", "run.json", "report.html"};

  Path path;

  Path SlideTable() const { return path / kReservedNames[0]; }
  Path RunRecord() const { return path / kReservedNames[1]; }
  Path Report() const { return path / kReservedNames[2]; }
  Path Lock() const { return path / ".lock"; }
  Path Deaths() const { return path / ".deaths"; }
  SlideFolder Slide(std::string_view id) const { return {path / id}; }

  // A job writes its token into the lock's file. Throws OutputError if that is gone or holds another, as when the
  // folder has been deleted and a second job has made it again.
  void CheckHeldBy(std::string_view token) const;
};

}  // namespace slidemill
