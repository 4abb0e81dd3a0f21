#include "study/stored_study.h"

#include "core/text.h"
#include "core/url.h"
#include "input/zarr/zarr_image.h"

namespace slidemill {

std::optional<size_t> StoredStudy::FindColumn(std::string_view name) const {
  for (const std::string& wanted : {Lowercase(name), "manifest_" + Lowercase(name)}) {
    const auto found = std::ranges::find(column_names, wanted, Lowercase);
    if (found != column_names.end()) return found - column_names.begin();
  }
  return std::nullopt;
}

std::vector<Path> StoredStudy::Locate(std::string written) const {
  if (IsUrl(written)) return {written};
  std::vector<Path> found;
  for (int spelling = 0; spelling < 2 && found.empty(); ++spelling) {
    for (const Path start : folders) {
      if (std::error_code absent;
          std::filesystem::is_regular_file(start / written, absent) || (!written.empty() && IsZarr(start / written)))
        found.push_back(start / written);
    }
    std::ranges::replace(written, '\\', '/');  // A manifest from Windows parts folders with backslashes.
  }
  return found;
}

void SlideCounter::CountOne() {
  const std::lock_guard lock(mutex_);
  ++done_;
  if (Now() < next_line_ || !sink_) return;
  sink_(log::Level::kInfo, fmt::format("{}: {} of {} slides", work_, done_, slides_));
  next_line_ = Now() + kSecondsBetweenLines;
}

}  // namespace slidemill
