// Regions from GeoJSON, as QuPath exports it.
#pragma once

#include "core/file.h"
#include "core/region_map.h"

namespace slidemill {

struct RegionFile {
  static constexpr size_t kLargest = 64 << 20;

  std::string name;  // for messages
  std::string fingerprint;
  std::vector<Region> regions;  // at least one, in the file's coordinates
  std::vector<std::string> warnings;
};

// It takes a collection, a list, one feature or one geometry. Both throw UsageError.
RegionFile ParseRegions(std::string_view bytes, const std::string& name);
RegionFile ReadRegionFile(const Path& path);

}  // namespace slidemill
