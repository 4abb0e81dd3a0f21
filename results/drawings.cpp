#include "results/drawings.h"

#include <fcntl.h>
#include <sys/file.h>

#include <mutex>
#include "core/encoding.h"
#include "core/text.h"
#include "input/annotations/region_file.h"
#include "objects/classes.h"

namespace slidemill {
namespace {

std::string AsCollection(const Json& features) {
  std::vector<std::string> lines;
  for (const Json& feature : features) lines.emplace_back(Trim(Dump(feature, -1)));
  return fmt::format("{{\"type\":\"FeatureCollection\",\"features\":[\n{}\n]}}\n", Join(lines, ",\n"));
}

// A feature without an id gets one from its contents and the seed. QuPath keeps only an id in the form of a UUID.
Json FeaturesIn(const Json& json, const std::string& seed) {
  Json features = json.is_array() ? json : json.value("features", Json::array({json}));
  for (size_t i = 0; i < features.size(); ++i) {
    Json& feature = features.at(i);
    if (feature.contains("coordinates"))
      feature = {{"type", "Feature"}, {"geometry", feature}, {"properties", Json::object()}};
    if (feature.value("id", Json()).is_string()) continue;
    feature["id"] = fmt::format("00000000-0000-4000-8000-{:012x}", (Hash(seed + Dump(feature)) + i) & 0xffffffffffff);
  }
  return features;
}

// Copying and writing JSON recurse without a limit of their own.
Json ParseDrawn(const std::string& text) {
  static constexpr int kDeepest = 16;
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    if (depth > kDeepest) throw UsageError("the GeoJSON is nested more than {} deep", kDeepest);
    return true;
  });
}

Json PolygonToJson(const Region::Polygon& polygon, Point origin) {
  Json rings = Json::array();
  for (const Region::Ring& ring : polygon) {
    Json& corners = rings.emplace_back(Json::array());
    for (const auto [x, y] : ring)
      corners.push_back({std::round(100 * (x - origin.x)) / 100, std::round(100 * (y - origin.y)) / 100});
    if (corners.front() != corners.back()) corners.push_back(Json(corners.front()));
  }
  return rings;
}

}  // namespace

Annotations ReadAnnotations(const Path& path, Point bounds_origin) {
  Annotations drawn;
  const RegionFile file = ReadFeatures(path, {}, [&](DrawnFeature feature) {
    if (!feature.fault.empty()) throw UsageError("{}", feature.fault);
    if (feature.kind >= DrawnFeature::Kind::kTile) return;
    Region& region = feature.region;
    if (Lowercase(region.class_name) == Lowercase(kIgnoreClass)) region.class_name = kIgnoreClass;
    for (const Level0Position point : feature.points) drawn.marks.push_back({point, region.class_name});
    if (!region.polygons.empty()) drawn.regions.push_back(std::move(region));
  });
  if (file.is_in_nanometres) throw UsageError("{} is from NDP.view, whose regions serve only as --roi", file.name);
  const Point origin = file.counts_from_bounds ? bounds_origin : Point();
  const auto move = [origin](Level0Position& at) { at = {at.x + origin.x, at.y + origin.y}; };
  for (Region& region : drawn.regions) ForEachCorner(region, move);
  for (Mark& mark : drawn.marks) move(mark.at);
  return drawn;
}

void AddCorrections(const Path& path, Point bounds_origin, SlideLayout::Corrections& corrections) {
  Annotations drawn = ReadAnnotations(path, bounds_origin);
  for (Region& region : drawn.regions) {
    region.is_ignored = false;
    const std::string written = std::exchange(region.class_name, Lowercase(region.class_name));
    if (written == kIgnoreClass) {
      corrections.left_out.push_back(std::move(region));
    } else if (region.class_name == kEpitheliumClass || region.class_name == kStromaClass) {
      corrections.painted.insert(corrections.painted.begin(), std::move(region));
    } else {
      throw UsageError(R"({}: a corrected area has the class {}, {} or {}, but not "{}")", path.string(), kIgnoreClass,
                       kEpitheliumClass, kStromaClass, written);
    }
  }
  if (std::ranges::count(drawn.marks, "", &Mark::class_name) > 0)
    throw UsageError("{}: a point on a cell needs the cell's new class, or {} to delete it", path.string(),
                     kIgnoreClass);
  corrections.marks = std::move(drawn.marks);
}

std::string ExclusionIn(const Path& corrections) {
  std::string reason;
  ReadFeatures(corrections, {}, [&](const DrawnFeature& feature) {
    if (feature.region.class_name == kExclusionClass)
      reason = feature.region.name.empty() ? "no reason is given" : feature.region.name;
  });
  return reason;
}

std::string RegionsAsGeoJson(const std::vector<Region>& regions, Point bounds_origin) {
  Json features = Json::array();
  for (const Region& region : regions) {
    Json polygons = Json::array();
    for (const Region::Polygon& polygon : region.polygons) polygons.push_back(PolygonToJson(polygon, bounds_origin));
    Json properties{{"objectType", "annotation"}, {"name", region.name}};
    const std::string class_name = region.is_ignored ? kIgnoreClass : region.class_name;
    if (!class_name.empty()) properties["classification"] = {{"name", class_name}, {"color", {0, 136, 0}}};
    const bool is_one = polygons.size() == 1;
    features.push_back(
        {{"type", "Feature"},
         {"geometry",
          {{"type", is_one ? "Polygon" : "MultiPolygon"}, {"coordinates", is_one ? polygons[0] : polygons}}},
         {"properties", properties}});
  }
  return AsCollection(features);
}

Json ReadDrawnFeatures(const Path& path) try {
  if (!IsOccupied(path)) return Json::array();
  return FeaturesIn(ParseDrawn(DecodeText(ReadUserFile(path, 256 << 20), path.string())), "");
} catch (const Json::exception&) {
  throw UsageError("{} is not GeoJSON, and stays as it is; mend it, or move it away", path.string());
}

Json ChangeDrawnFeatures(const Path& path, const std::string& changes) try {
  const Json changed = FeaturesIn(ParseDrawn(changes), UniqueName());
  static std::mutex mutex;  // for a file system without locks
  const std::lock_guard among_threads(mutex);
  MakeFolder(path.parent_path());
  const Descriptor lock(open((path.parent_path() / ".drawing").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  flock(lock.get(), LOCK_EX);
  Json features = ReadDrawnFeatures(path);
  for (const Json& feature : changed) {
    const auto found = std::find_if(features.begin(), features.end(),
                                    [&](const Json& one) { return one.at("id") == feature.at("id"); });
    if (!feature.at("geometry").is_null()) {
      (found != features.end() ? *found : features.emplace_back()) = feature;
    } else if (found != features.end()) {
      features.erase(found);
    }
  }

  // The file is replaced only by one that a run can read.
  const ScratchFolder scratch(path.parent_path());
  MakeFolder(scratch.path);
  const std::string text = AsCollection(features);
  PublishFile(scratch.path / path.filename(), text, DraftFile::Safety::kAtomic);
  ReadAnnotations(scratch.path / path.filename(), {});
  PublishFile(path, text);
  return features;
} catch (const Json::exception&) {
  throw UsageError("expected the changed features as GeoJSON");
}

}  // namespace slidemill
