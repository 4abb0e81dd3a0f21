// Regions from GeoJSON, as QuPath exports it.
#pragma once

#include "core/file.h"
#include "core/memory_limit.h"
#include "core/region_map.h"

namespace slidemill {

struct RegionFile {
  static constexpr size_t kLargest = 64 << 20;

  std::string name;  // for messages
  std::string fingerprint;
  std::vector<Region> regions;  // at least one, in the file's coordinates
  std::vector<std::string> warnings;
  int64_t bytes = 0;  // about what the regions take, with their map and their figures
};

// It takes a collection, a list, one feature or one geometry. Both throw UsageError.
RegionFile ParseRegions(std::string_view bytes, const std::string& name, MemoryLimit memory = {});
RegionFile ReadRegionFile(const Path& path, MemoryLimit memory = {});

// The `fingerprint` that the file has, without parsing it. Throws UsageError.
std::string FingerprintOfRegions(const Path& path);

}  // namespace slidemill
