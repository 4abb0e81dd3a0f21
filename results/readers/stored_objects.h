// The one reader of a finished slide's objects, from whichever version of slidemill.
#pragma once

#include <memory>

#include "objects/batch.h"
#include "objects/layout.h"
#include "results/folders.h"

namespace slidemill {

// Gives the folder that stands for the set of that name, or for the first if it is empty. Throws UsageError if the
// slide has results but no such set.
SlideFolder FolderOfSet(const SlideFolder& folder, const std::string& name);

// The objects come from its Parquet file, or else from its table and its GeoJSON. A file that has changed since it was
// written is refused. Throws SlideError.
std::unique_ptr<ObjectSource> OpenStoredObjects(const SlideFolder& folder);

// Reads no data file unless the summary lacks the schema.
Schema SchemaOfStored(const SlideFolder& folder);
// Nothing if the slide has none.
std::optional<SlideLayout> LoadStoredLayout(const SlideFolder& folder);

}  // namespace slidemill
