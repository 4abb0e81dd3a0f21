#include "slide/region_file.h"

#include <nlohmann/json.hpp>

#include "core/encoding.h"
#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"

namespace slidemill {
namespace {

using Json = nlohmann::json;

constexpr int kDeepest = 32;
constexpr double kFarthest = 1e9;
constexpr size_t kLongestName = 1000;

const Json& Member(const Json& object, const char* key) {
  static const Json kAbsent;
  return object.contains(key) ? object[key] : kAbsent;
}

std::string Quote(const Json& found) {
  constexpr size_t kLongest = 60;
  const std::string text = found.dump(-1, ' ', true);
  return found.is_null() ? "nothing" : (text.size() > kLongest ? text.substr(0, kLongest) + "..." : text);
}

bool IsDeeperThan(int levels, const Json& json) {
  return json.is_structured() &&
         (levels == 0 || std::ranges::any_of(json, [=](const Json& part) { return IsDeeperThan(levels - 1, part); }));
}

Json ParseJson(const std::string& text, const std::string& name) try {
  Json json = Json::parse(text);
  if (IsDeeperThan(kDeepest, json))
    throw UsageError("{}: expected GeoJSON, but found more than {} levels of nesting", name, kDeepest);
  return json;
} catch (const Json::exception& error) {
  const std::string_view what = error.what();
  throw UsageError("{}: expected GeoJSON, but this is not JSON: {}", name, what.substr(what.find("] ") + 2, 200));
}

class RegionReader {
 public:
  explicit RegionReader(RegionFile& file) : file_(file) {}

  void ReadAll(const Json& root) {
    if (root.is_array() || Member(root, "type") == "FeatureCollection") {
      for (const Json& feature : List(root.is_array() ? root : Member(root, "features"), "a list of features"))
        ReadFeature(feature);
    } else {
      ReadFeature(root);
    }
    if (file_.regions.empty()) {
      throw UsageError("{}: expected polygons, but found {}", file_.name,
                       without_area_ > 0 ? "only points, lines or empty features" : "no features");
    }
    if (without_area_ > 0)
      Warn(fmt::format("{} feature(s) are points, lines or empty, and are left out", without_area_));
    if (open_rings_ > 0)
      Warn(fmt::format("expected each ring to end where it begins, but found {} open, and closed them", open_rings_));
  }

 private:
  [[noreturn]] void Refuse(std::string_view expected, const Json& found) const {
    throw UsageError("{}{}: expected {}, but found {}", file_.name, place_, expected, Quote(found));
  }

  void Warn(const std::string& what) {
    file_.warnings.push_back(fmt::format("{}: {}", Path(file_.name).filename().string(), what));
  }

  const Json& List(const Json& json, std::string_view expected) const {
    if (!json.is_array()) Refuse(expected, json);
    return json;
  }

  // A derived class, such as "Tumor: Positive", may come as a list.
  std::string Text(const Json& json) const {
    std::vector<std::string> parts;
    for (const Json& part : json) parts.push_back(part.is_string() ? part.get<std::string>() : part.dump());
    std::string text = Join(parts, ": ");
    if (text.size() > kLongestName) Refuse(fmt::format("a name of at most {} bytes", kLongestName), json);
    return text;
  }

  std::string ClassOf(const Json& classification) const {
    if (!classification.is_object()) return Text(classification);
    return Text(Member(classification, classification.contains("names") ? "names" : "name"));
  }

  void ReadFeature(const Json& feature) {
    const Json& properties = Member(feature, "properties");
    place_ = fmt::format(", feature {}", ++features_);
    Region region{Text(Member(properties, "name")), ClassOf(Member(properties, "classification"))};
    if (!region.name.empty()) place_ += fmt::format(" (\"{}\")", region.name);
    if (region.name.empty()) region.name = fmt::format("region_{}", features_);
    if (!feature.is_object()) Refuse("a GeoJSON feature", feature);
    const Json& geometry =
        feature.contains("geometry") || Member(feature, "type") == "Feature" ? Member(feature, "geometry") : feature;
    if (!geometry.is_null()) ReadGeometry(geometry, region);
    region.polygons.empty() ? void(++without_area_) : file_.regions.push_back(std::move(region));
  }

  void ReadGeometry(const Json& geometry, Region& region) {
    const Json& type = Member(geometry, "type");
    const Json& coordinates = Member(geometry, "coordinates");
    if (type == "Polygon") {
      region.polygons.push_back(ReadPolygon(coordinates));
    } else if (type == "MultiPolygon") {
      for (const Json& part : List(coordinates, "a list of polygons")) region.polygons.push_back(ReadPolygon(part));
    } else if (type == "GeometryCollection") {
      for (const Json& part : List(Member(geometry, "geometries"), "a list of geometries")) ReadGeometry(part, region);
    } else if (type != "Point" && type != "MultiPoint" && type != "LineString" && type != "MultiLineString") {
      Refuse(R"(a "type" such as "Polygon" or "MultiPolygon")", type);
    }
  }

  Region::Polygon ReadPolygon(const Json& rings) {
    if (!rings.is_array() || rings.empty()) Refuse("a list of rings as a polygon's coordinates", rings);
    Region::Polygon polygon;
    for (const Json& ring : rings) polygon.push_back(ReadRing(ring));
    return polygon;
  }

  Region::Ring ReadRing(const Json& corners) {
    const auto is_coordinate = [](const Json& json) {
      return json.is_number() && std::abs(json.get<double>()) <= kFarthest;
    };
    Region::Ring ring;
    for (const Json& corner : List(corners, "a ring, which is a list of corners")) {
      if (!corner.is_array() || corner.size() < 2 || !is_coordinate(corner[0]) || !is_coordinate(corner[1])) {
        Refuse("a corner as [x, y], in pixels", corner);
      }
      ring.push_back({corner[0], corner[1]});
    }
    if (!EnclosesArea(ring)) Refuse("a ring with at least three corners that are not on one line", corners);
    if (ring.front().x != ring.back().x || ring.front().y != ring.back().y) ++open_rings_;
    return ring;
  }

  static bool EnclosesArea(const Region::Ring& ring) {
    for (size_t i = 2; i < ring.size(); ++i) {
      if ((ring[i - 1].x - ring[0].x) * (ring[i].y - ring[0].y) !=
          (ring[i - 1].y - ring[0].y) * (ring[i].x - ring[0].x))
        return true;
    }
    return false;
  }

  RegionFile& file_;
  std::string place_;
  int features_ = 0;
  int without_area_ = 0;
  int open_rings_ = 0;
};

}  // namespace

RegionFile ParseRegions(std::string_view bytes, const std::string& name) {
  RegionFile file{name, fmt::format("{:016x}", Hash(bytes))};
  RegionReader(file).ReadAll(ParseJson(DecodeText(bytes, name), name));
  return file;
}

RegionFile ReadRegionFile(const Path& path) {
  return ParseRegions(ReadUserFile(path, RegionFile::kLargest), path.string());
}

}  // namespace slidemill
