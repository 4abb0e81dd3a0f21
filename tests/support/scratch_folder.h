#pragma once

#include "core/file.h"

namespace slidemill::test {

// A folder that lasts as long as a test.
struct ScratchFolder {
  ScratchFolder() { MakeFolder(path); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path); }

  Path path = std::filesystem::temp_directory_path() / ("slidemill-test-" + UniqueName());
};

}  // namespace slidemill::test
