#include "store/layout_file.h"

#include "store/json.h"

namespace slidemill {
namespace {

constexpr const char* kLayoutKey = "slidemill_layout";
constexpr int kLayoutVersion = 1;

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

std::string EncodeLayout(const SlideLayout& layout) {
  Json json{{kLayoutKey, kLayoutVersion},
            {"tissue", layout.tissue ? ToJson(*layout.tissue) : Json()},
            {"drawings", Json::array()}};
  if (layout.marks) json["marks"] = ToJson(*layout.marks);
  if (layout.blurred) json["blurred"] = ToJson(*layout.blurred);
  for (const auto& [regions, confines] : layout.drawings) {
    Json& drawing = json["drawings"].emplace_back(Json{{"confines", confines}});
    for (const Region& region : regions) {
      drawing["regions"].push_back({{"name", region.name},
                                    {"class", region.class_name},
                                    {"is_ignored", region.is_ignored},
                                    {"polygons", PolygonsToJson(region.polygons)},
                                    {"cut_outs", PolygonsToJson(region.cut_outs)}});
    }
  }
  return Dump(json, -1);
}

std::optional<SlideLayout> LoadLayout(const Path& path) try {
  const std::optional<std::string> text = ReadIfPresent(path);
  if (!text) return std::nullopt;
  const Json json = Json::parse(*text);
  if (json.at(kLayoutKey) > kLayoutVersion)
    throw SlideError("{} was written by a later version of slidemill; read it with that one", path.string());
  SlideLayout layout;
  if (!json.at("tissue").is_null()) layout.tissue = TissueFrom(json.at("tissue"));
  if (json.contains("marks")) layout.marks = TissueFrom(json.at("marks"));
  if (json.contains("blurred")) layout.blurred = TissueFrom(json.at("blurred"));
  for (const Json& drawing : json.at("drawings")) {
    SlideLayout::Drawing& added =
        layout.drawings.emplace_back(SlideLayout::Drawing{.confines = drawing.at("confines")});
    for (const Json& region : drawing.at("regions")) {
      added.regions.push_back({region.at("name"), region.at("class"), PolygonsFrom(region.at("polygons")),
                               PolygonsFrom(region.at("cut_outs")), region.at("is_ignored")});
    }
  }
  return layout;
} catch (const Json::exception&) {
  throw SlideError("{} is damaged; restore it, or remove it and run the slide again", path.string());
}

}  // namespace slidemill
