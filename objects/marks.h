// Points that a user has put on cells.
#pragma once

#include <functional>
#include <map>

#include "objects/schema.h"
#include "objects/spatial_index.h"

namespace slidemill {

struct Mark {
  Level0Position at;
  std::string class_name;
};

// A mark belongs to the object with the nearest centroid, if it lies within that object's radius or within 4 um. Of an
// object's marks the nearest wins. `area_of` gives a row's area in the table's unit, or NaN. The result is by row.
std::map<size_t, const Mark*> MatchMarks(const std::vector<Mark>& marks, const SpatialIndex& centroids,
                                         const std::function<double(size_t row)>& area_of, const Scale& scale);

}  // namespace slidemill
