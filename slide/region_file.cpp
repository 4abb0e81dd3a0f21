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

// Bounds on memory, in bytes.
constexpr int64_t kBytesPerByte = 4;  // of the file: its bytes, their text, and what the parser keeps of that
constexpr int64_t kBytesPerValue = 64;
constexpr int64_t kBytesPerCorner = 120;
constexpr int64_t kBytesPerRegion = 1500;

std::string FingerprintOfBytes(std::string_view bytes) { return fmt::format("{:016x}", Hash(bytes)); }

const Json& Member(const Json& object, const char* key) {
  static const Json kAbsent;
  return object.contains(key) ? object[key] : kAbsent;
}

std::string Quote(const Json& found) {
  constexpr size_t kLongest = 60;
  const std::string text = found.dump(-1, ' ', true);
  return found.is_null() ? "nothing" : (text.size() > kLongest ? text.substr(0, kLongest) + "..." : text);
}

// The tree of a JSON text takes up to 35 times its size. So each feature is read as soon as it has been parsed, and
// then dropped.
class RegionReader {
 public:
  RegionReader(RegionFile& file, MemoryLimit memory) : file_(file), memory_(memory) {}

  void ReadAll(const std::string& text) {
    const Json root = Parse(text);
    if (Member(root, "type") == "FeatureCollection") List(Member(root, "features"), "a list of features");
    if (!has_list_) ReadFeature(root);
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
  using Event = Json::parse_event_t;

  // Gives what is left without the list's features.
  Json Parse(const std::string& text) try {
    text_bytes_ = kBytesPerByte * std::ssize(text);
    return Json::parse(text,
                       [this](int depth, Event event, const Json& parsed) { return Keeps(depth, event, parsed); });
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw UsageError("{}: expected GeoJSON, but this is not JSON: {}", file_.name,
                     what.substr(what.find("] ") + 2, 200));
  }

  // Hears of every step of the parser, and says whether what it has parsed stays in the tree.
  bool Keeps(int depth, Event event, const Json& parsed) {
    if (depth > kDeepest)
      throw UsageError("{}: expected GeoJSON, but found more than {} levels of nesting", file_.name, kDeepest);
    memory_.Require(text_bytes_ + kBytesPerValue * ++values_ + file_.bytes, "reading its regions");
    if (depth == 1 && event == Event::key) is_at_features_ = parsed == "features";
    if (event == Event::array_start && (depth == 0 || (depth == 1 && is_at_features_))) {
      has_list_ = true;
      feature_depth_ = depth + 1;
      values_outside_ = values_;
    }
    if (event == Event::array_end && depth + 1 == feature_depth_) feature_depth_.reset();
    if (depth != feature_depth_ || event == Event::object_start || event == Event::array_start) return true;
    ReadFeature(parsed);
    values_ = values_outside_;
    return false;
  }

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
    if (region.polygons.empty()) {
      ++without_area_;
      return;
    }
    file_.bytes += kBytesPerRegion;
    ForEachCorner(region, [this](Level0Position /*corner*/) { file_.bytes += kBytesPerCorner; });
    file_.regions.push_back(std::move(region));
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
  MemoryLimit memory_;
  int64_t text_bytes_ = 0;
  int64_t values_ = 0;  // in the tree
  int64_t values_outside_ = 0;
  bool is_at_features_ = false;
  bool has_list_ = false;
  std::optional<int> feature_depth_;  // while the parser is in the list
  std::string place_;
  int features_ = 0;
  int without_area_ = 0;
  int open_rings_ = 0;
};

}  // namespace

RegionFile ParseRegions(std::string_view bytes, const std::string& name, MemoryLimit memory) try {
  memory.Require(kBytesPerByte * std::ssize(bytes), "reading its regions");
  RegionFile file{name, FingerprintOfBytes(bytes)};
  RegionReader(file, memory).ReadAll(DecodeText(bytes, name));
  return file;
} catch (const SlideError& error) {
  throw UsageError("{}: {}", name, error.what());
}

RegionFile ReadRegionFile(const Path& path, MemoryLimit memory) {
  return ParseRegions(ReadUserFile(path, RegionFile::kLargest), path.string(), memory);
}

std::string FingerprintOfRegions(const Path& path) {
  return FingerprintOfBytes(ReadUserFile(path, RegionFile::kLargest));
}

}  // namespace slidemill
