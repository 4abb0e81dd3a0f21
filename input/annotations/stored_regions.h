// Regions in the form in which layout.json holds them. Reading throws Json::exception.
#pragma once

#include "core/json.h"
#include "core/region_map.h"

namespace slidemill {

inline constexpr const char* kLayoutKey = "slidemill_layout";

Json RegionsToJson(const std::vector<Region>& regions);
std::vector<Region> RegionsFrom(const Json& json);

}  // namespace slidemill
