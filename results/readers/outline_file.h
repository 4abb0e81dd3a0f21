// Another tool's outlines, in GeoJSON, GeoParquet or HoVer-Net's JSON, as objects of a slide. All of it throws
// SlideError.
#pragma once

#include "core/file.h"
#include "core/memory_limit.h"
#include "objects/batch.h"

namespace slidemill {

struct ImportedOutlines {
  std::shared_ptr<const ObjectSource> objects;
  std::vector<std::string> warnings;
};

// Which of a file's outlines are wanted.
struct OutlineChoice {
  bool wants_nuclei = true;  // of cells that have two
  std::optional<int> z_plane;
  std::optional<int> time_point;  // Without these, any will do.
};

ImportedOutlines ReadOutlineFile(const Path& path, const Scale& scale, Point bounds_origin, const OutlineChoice& choice,
                                 MemoryLimit memory);

// The columns that they get, but without classes.
Schema SchemaOfOutlines(const Scale& scale);

}  // namespace slidemill
