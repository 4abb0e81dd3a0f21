#include "input/annotations/stored_regions.h"

namespace slidemill {
namespace {

// A ring is the list of its corners' coordinates, one after the other.
Json PolygonsToJson(const std::vector<Region::Polygon>& polygons) {
  Json json = Json::array();
  for (const Region::Polygon& polygon : polygons) {
    Json& rings = json.emplace_back();
    for (const Region::Ring& ring : polygon) {
      Json& coordinates = rings.emplace_back();
      for (const auto [x, y] : ring) {
        coordinates.push_back(x);
        coordinates.push_back(y);
      }
    }
  }
  return json;
}

std::vector<Region::Polygon> PolygonsFrom(const Json& json) {
  std::vector<Region::Polygon> polygons;
  for (const Json& rings : json) {
    Region::Polygon& polygon = polygons.emplace_back();
    for (const Json& coordinates : rings) {
      Region::Ring& ring = polygon.emplace_back();
      for (size_t i = 0; i < coordinates.size(); i += 2) ring.push_back({coordinates.at(i), coordinates.at(i + 1)});
    }
  }
  return polygons;
}

}  // namespace

Json RegionsToJson(const std::vector<Region>& regions) {
  Json json = Json::array();
  for (const Region& region : regions) {
    json.push_back({{"name", region.name},
                    {"class", region.class_name},
                    {"is_ignored", region.is_ignored},
                    {"polygons", PolygonsToJson(region.polygons)},
                    {"cut_outs", PolygonsToJson(region.cut_outs)}});
  }
  return json;
}

std::vector<Region> RegionsFrom(const Json& json) {
  std::vector<Region> regions;
  for (const Json& region : json) {
    regions.push_back({region.at("name"), region.at("class"), PolygonsFrom(region.at("polygons")),
                       PolygonsFrom(region.at("cut_outs")), region.at("is_ignored")});
  }
  return regions;
}

}  // namespace slidemill
