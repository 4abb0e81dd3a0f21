// The objects in a finished slide's objects.csv and objects.geojson. All of it throws SlideError.
#pragma once

#include <memory>

#include "core/slide_row.h"
#include "objects/batch.h"
#include "results/folders.h"

namespace slidemill {

// The GeoJSON is read only for shapes.
std::unique_ptr<ObjectSource> OpenTextObjects(const SlideFolder& folder, Schema schema);

// Release aad4e45 stored no schema, so this works it out from the slide's row and from the two files.
Schema InferSchema(const SlideFolder& folder, const SlideRow& row);

}  // namespace slidemill
