#pragma once

#include "core/file.h"

namespace slidemill::test {

// The folder exists from the start.
struct ScratchFolder : slidemill::ScratchFolder {
  ScratchFolder() { MakeFolder(path); }
};

}  // namespace slidemill::test
