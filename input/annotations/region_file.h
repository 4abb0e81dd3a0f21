// Regions as QuPath, ASAP, ImageScope, HALO and NDP.view save them.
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
  bool is_in_nanometres = false;   // from the centre of the glass, as NDP.view counts
  std::vector<std::string> warnings;
  int64_t bytes = 0;  // about what the regions take, with their map and their figures
};

// GeoJSON or XML, as it is or in gzip or zip, or an earlier run's layout.json. Throws UsageError.
RegionFile ReadRegionFile(const Path& path, MemoryLimit memory = {});

// Other tools keep an object's class under the first of these names that they have.
inline constexpr std::array kKeysOfClass{"classification", "class", "class_name", "cell_type", "type"};

// Any one feature of such a file, in the file's coordinates.
struct DrawnFeature {
  enum class Kind : uint8_t { kUnknown, kAnnotation, kTile, kDetection };

  Region region;  // The region may have no polygons.
  std::vector<Level0Position> points;
  Kind kind = Kind::kUnknown;
  bool is_collection = false;            // Each of its polygons is a thing of its own.
  std::vector<Region::Polygon> nucleus;  // of one of QuPath's cells
  std::pair<int, int> plane;             // its z-plane and time point
  std::optional<double> magnification;   // whose pixels its corners count, if those need not be of level 0
  std::string fault;                     // if its geometry could not be read
};

// The name in a class that has become text on its way through a table, such as {"name": "Tumor"}. Other texts stay.
std::string ClassInText(std::string_view text);

// Gives all features as they are read, detections and points too, and keeps none. The result has no regions.
RegionFile ReadFeatures(const Path& path, MemoryLimit memory, const std::function<void(DrawnFeature)>& visit);

// The `fingerprint` that the file has, without parsing it. Throws UsageError.
std::string FingerprintOfRegions(const Path& path);

}  // namespace slidemill
