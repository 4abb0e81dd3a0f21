// The text of one band of a data file, which waits in the journal until the file is assembled. Parts only save time:
// what is missing is formatted again.
#pragma once

#include "results/journal/journal_objects.h"

namespace slidemill {

inline constexpr std::string_view kTextPartExtension = ".part";

inline Path TextPart(const SlideFolder& folder, std::string_view file_name, Band band) {
  return folder.Journal() / fmt::format("{}.{}-{}{}", file_name, band.first, band.end, kTextPartExtension);
}

// A part is not made to outlast a power cut, so no run may use those of another.
inline void RemoveTextParts(const SlideFolder& folder) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder.Journal(), absent)) {
    if (entry.path().extension() == kTextPartExtension) Remove(entry.path());
  }
}

}  // namespace slidemill
