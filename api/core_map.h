// The user's map of a tissue microarray, which says whose each core is.
#pragma once

#include <map>
#include <string>

#include "core/file.h"
#include "core/geometry.h"

namespace slidemill {

struct CoreMap {
  Size size;                                    // in columns and rows
  std::map<std::string, std::string> patients;  // by the core's name
  bool counts_upwards = false;                  // It is drawn with row A at the bottom.
};

// It is a list with the columns `core` and `patient`, or a grid whose first row is 1, 2, 3 and whose first column is A,
// B, C. Throws UsageError.
CoreMap ReadCoreMap(const Path& path);

}  // namespace slidemill
