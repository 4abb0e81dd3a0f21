// A set of objects as the regions of their slide.
#pragma once

#include "core/region_map.h"
#include "objects/batch.h"

namespace slidemill {

// There is one region for each class, with that name. Objects without classes are one region, with the set's name.
std::vector<Region> RegionsOfObjects(const ObjectSource& objects);

}  // namespace slidemill
