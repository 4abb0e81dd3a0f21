#pragma once

#include <gmock/gmock.h>

#include "core/error.h"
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

// What `action` throws as an E, or a text that no test expects.
template <class E = UsageError, class Action>
std::string MessageOf(const Action& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace slidemill::test
