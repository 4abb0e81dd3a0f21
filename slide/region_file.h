// Regions as QuPath, ASAP and ImageScope save them.
#pragma once

#include <array>
#include <functional>

#include "core/file.h"
#include "core/memory_limit.h"
#include "core/region_map.h"

namespace slidemill {

struct RegionFile {
  std::string name;  // for messages
  std::string fingerprint;
  std::vector<Region> regions;     // at least one, in the file's coordinates; the ignored ones come last
  bool counts_from_bounds = true;  // as QuPath does; the others count from the corner of level 0
  std::vector<std::string> warnings;
  int64_t bytes = 0;  // about what the regions take, with their map and their figures
};

// GeoJSON or XML, as it is or in gzip or zip, or an earlier run's layout.json. Throws UsageError.
RegionFile ReadRegionFile(const Path& path, MemoryLimit memory = {});

// Other tools keep an object's class under the first of these names that they have.
inline constexpr std::array kKeysOfClass{"classification", "class", "class_name", "cell_type", "type"};

// Any one feature of such a file, in the file's coordinates.
struct DrawnFeature {
  Region region;  // It may have no polygons.
  std::vector<Level0Position> points;
  bool is_detection = false;
};

// Gives all features as they are read, detections and points too, and keeps none. The result has no regions.
RegionFile ReadFeatures(const Path& path, MemoryLimit memory, const std::function<void(DrawnFeature)>& visit);

// The `fingerprint` that the file has, without parsing it. Throws UsageError.
std::string FingerprintOfRegions(const Path& path);

}  // namespace slidemill
