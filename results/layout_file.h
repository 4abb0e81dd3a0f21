// layout.json, which keeps a slide's tissue and regions for later runs.
#pragma once

#include "core/file.h"
#include "objects/layout.h"

namespace slidemill {

std::string EncodeLayout(const SlideLayout& layout);

// Nothing if there is no such file. Throws SlideError.
std::optional<SlideLayout> LoadLayout(const Path& path);

}  // namespace slidemill
