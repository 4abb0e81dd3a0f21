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

// OUT/ID
struct SlideFolder {
  Path path;

  Path Summary() const { return path / "summary.json"; }
  Path Overview() const { return path / "overview.png"; }
  Path ReportPart() const { return path / "report.json"; }
  Path Journal() const { return path / ".journal"; }
  Path DataFile(Output output) const { return path / KindOf(output).file_name; }

  // Whether something other than a folder has its name.
  bool IsBlocked() const { return std::filesystem::exists(path) && !std::filesystem::is_directory(path); }

  // Removes the journal, and the drafts of killed processes. Throws OutputError.
  void RemoveScaffolding() const;
  // Removes what slidemill wrote and nothing else, and the folder if that leaves it empty. Throws OutputError.
  void Clear() const;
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
};

}  // namespace slidemill
