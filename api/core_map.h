// Reads the user's map of a tissue microarray.
#pragma once

#include "core/file.h"
#include "study/microarrays/core_names.h"

namespace slidemill {

// A map is a list with the columns `patient` and `core`, or `row` and `column`, and perhaps `sector`. Or it is a grid
// with numbers or letters along two of its sides. Throws UsageError.
CoreMap ReadCoreMap(const Path& path);

}  // namespace slidemill
