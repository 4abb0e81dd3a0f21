// OpenSlide crashes on some scanners' files as it opens them. A child process opens those first, so that the crash
// costs one slide.
#pragma once

#include <string_view>

#include "core/file.h"

namespace slidemill {

inline constexpr std::string_view kTrialOpenFlag = "--try-to-open";

// Names a program that calls TryToOpen when it is started with that flag and a file. Until then no file is tried.
// Call it before any thread starts.
void SetTrialOpenProgram(Path program);

// The child's part. It returns unless OpenSlide crashes.
void TryToOpen(const Path& path);

// The parent's part. Throws SlideError.
void CheckOpensWithoutCrash(const Path& path);

}  // namespace slidemill
