// Finds the slides in a folder by their names.
#pragma once

#include <initializer_list>
#include <vector>

#include "core/file.h"

namespace slidemill {

struct FolderContents {
  std::vector<Path> slides;  // in order; of the DICOM files of one series, only the first
  std::vector<std::string> warnings;
};

// Throws UsageError if it finds none.
FolderContents SearchFolder(const Path& folder, bool is_recursive);

// In any case. The extensions are in lower case, with their dot.
bool HasExtension(const Path& path, std::initializer_list<std::string_view> extensions);

}  // namespace slidemill
