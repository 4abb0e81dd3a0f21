// Another tool's outlines, in GeoJSON or GeoParquet, as objects of a slide. All of it throws SlideError.
#pragma once

#include "core/file.h"
#include "core/memory_limit.h"
#include "objects/batch.h"

namespace slidemill {

struct ImportedOutlines {
  std::shared_ptr<const ObjectSource> objects;
  std::vector<std::string> warnings;
};

ImportedOutlines ReadOutlineFile(const Path& path, const Scale& scale, Point bounds_origin, MemoryLimit memory);

// The columns that they get, but without classes.
Schema SchemaOfOutlines(const Scale& scale);

}  // namespace slidemill
