// Regions and outlines from GeoJSON, as QuPath exports it, and from HoVer-Net's JSON.
#include <istream>
#include <map>

#include "core/encoding.h"
#include "core/error.h"
#include "core/json.h"
#include "core/text.h"
#include "input/annotations/region_formats.h"

namespace slidemill {
namespace {

using GeoJson = nlohmann::json;

const GeoJson& Member(const GeoJson& object, const char* key) {
  static const GeoJson kAbsent;
  return object.contains(key) ? object[key] : kAbsent;
}

std::string Quote(const GeoJson& found) {
  constexpr size_t kLongest = 60;
  const std::string text = found.dump(-1, ' ', true);
  return found.is_null() ? "nothing" : (text.size() > kLongest ? text.substr(0, kLongest) + "..." : text);
}

// Makes strict JSON of what users have: QuPath's bare NaN and Infinity become null.
class StrictJson final : public std::streambuf {
 public:
  StrictJson(const std::function<std::string()>& read, const RegionCollector& regions)
      : read_(read), regions_(regions) {}

 private:
  // The parser keeps all that it has read since the last string or number began.
  int_type underflow() override {
    constexpr int64_t kBytesPerByte = 8;
    ready_.clear();
    for (bool is_at_end = false; ready_.empty() && !is_at_end;) {
      const std::string piece = read_();
      is_at_end = piece.empty();
      since_string_ += std::ssize(piece);
      regions_.RequireMemory(kBytesPerByte * since_string_);
      for (const char letter : piece) Take(letter);
      if (is_at_end) PassToken();
    }
    setg(ready_.data(), ready_.data(), ready_.data() + ready_.size());
    return ready_.empty() ? traits_type::eof() : traits_type::to_int_type(ready_[0]);
  }

  void Take(char letter) {
    if (is_in_string_) return TakeInString(letter);
    if (letter == '-' || (letter >= 'A' && letter <= 'Z') || (letter >= 'a' && letter <= 'z')) {
      token_ += letter;
      return;
    }
    if (!token_.empty()) PassToken();
    line_ += letter == '\n' ? 1 : 0;
    ready_ += letter != '\0' ? letter : '\1';  // the parser would take a zero for the end
    is_in_string_ = letter == '"';
  }

  void TakeInString(char letter) {
    token_ += letter;
    is_ascii_ = is_ascii_ && static_cast<unsigned char>(letter) < 0x80;
    const bool is_last = letter == '"' && !is_escaped_;
    is_escaped_ = letter == '\\' && !is_escaped_;
    if (!is_last) return;
    if (!std::exchange(is_ascii_, true)) DecodeText('"' + token_, regions_.file_name(), line_);  // for its message
    PassToken();
    is_in_string_ = false;
    since_string_ = 0;
  }

  void PassToken() {
    using namespace std::string_view_literals;
    ready_ += token_ == "NaN"sv || token_ == "Infinity"sv || token_ == "-Infinity"sv ? "null"sv : token_;
    token_.clear();
  }

  const std::function<std::string()>& read_;
  const RegionCollector& regions_;
  std::string ready_;
  std::string token_;  // a word, or a string after its first quote
  int64_t line_ = 1;
  int64_t since_string_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool is_ascii_ = true;
};

// QuPath has kept an object's type in three places over the years.
DrawnFeature::Kind KindOf(const GeoJson& feature) {
  using enum DrawnFeature::Kind;
  static const std::map<GeoJson, DrawnFeature::Kind> kKinds{{"detection", kDetection},
                                                            {"PathDetectionObject", kDetection},
                                                            {"cell", kDetection},
                                                            {"PathCellObject", kDetection},
                                                            {"tile", kTile},
                                                            {"PathTileObject", kTile},
                                                            {"annotation", kAnnotation},
                                                            {"PathAnnotationObject", kAnnotation}};
  const GeoJson& properties = Member(feature, "properties");
  for (const GeoJson* type :
       {&Member(properties, "objectType"), &Member(properties, "object_type"), &Member(feature, "id")}) {
    if (const auto found = kKinds.find(*type); found != kKinds.end()) return found->second;
  }
  return kUnknown;
}

std::pair<int, int> PlaneOf(const GeoJson& geometry) {
  const auto index = [&](const char* axis) {
    const GeoJson& number = Member(Member(geometry, "plane"), axis);
    return number.is_number() ? static_cast<int>(std::clamp(number.get<double>(), 0.0, 1e9)) : 0;
  };
  return {index("z"), index("t")};
}

// A contour runs through the outermost pixels, which must all lie within.
void WidenContour(Region::Ring& ring) {
  constexpr double kHair = 1e-3;
  Level0Position middle;
  for (const auto [x, y] : ring)
    middle = {middle.x + x / static_cast<double>(ring.size()), middle.y + y / static_cast<double>(ring.size())};
  for (auto& [x, y] : ring) {
    x += 0.5 + kHair * (x - middle.x);
    y += 0.5 + kHair * (y - middle.y);
  }
}

// A derived class, such as "Tumor: Positive", may come as a list.
std::string TextOf(const GeoJson& json) {
  std::vector<std::string> parts;
  for (const GeoJson& part : json) parts.push_back(part.is_string() ? part.get<std::string>() : part.dump());
  return Join(parts, ": ");
}

std::string ClassOf(const GeoJson& classification) {
  if (!classification.is_object()) return ClassInText(TextOf(classification));
  return TextOf(Member(classification, classification.contains("names") ? "names" : "name"));
}

std::string OtherToolsClassOf(const GeoJson& properties) {
  for (const char* key : kKeysOfClass) {
    if (!Member(properties, key).is_null()) return ClassOf(properties[key]);
  }
  return {};
}

// The tree of a JSON text takes up to 35 times its size. So each feature is read as soon as it has been parsed, and
// then dropped. A feature's children are parsed before it is.
class GeoJsonReader {
 public:
  explicit GeoJsonReader(RegionCollector& regions) : regions_(regions) {}

  void ReadAll(std::istream& text) {
    const GeoJson root = Parse(text);
    if (Member(root, "type") == "FeatureCollection") List(Member(root, "features"), "a list of features");
    if (!has_list_) ReadFeature(root, {.number = "1"});
  }

 private:
  using Event = GeoJson::parse_event_t;

  // Where the parser stands in a list of features.
  struct Cursor {
    int depth = 0;       // of the features
    std::string prefix;  // of their numbers
    int64_t count = 0;
    std::string number;  // of the present one, such as "3_1" for the first child of the third
    size_t place = 0;    // that it will have among the regions
    int64_t bytes_outside = 0;
  };

  // Gives what is left without the lists' features.
  GeoJson Parse(std::istream& text) try {
    return GeoJson::parse(
        text, [this](int depth, Event event, const GeoJson& parsed) { return Keeps(depth, event, parsed); });
  } catch (const GeoJson::exception& error) {
    const std::string_view what = error.what();
    throw UsageError("{}: expected GeoJSON, but this is not JSON: {}", regions_.file_name(),
                     what.substr(what.find("] ") + 2, 200));
  }

  // Hears of every step of the parser, and says whether what it has parsed stays in the tree.
  bool Keeps(int depth, Event event, const GeoJson& parsed) {
    constexpr int kDeepest = 64;
    constexpr int64_t kBytesPerValue = 64;
    if (depth > kDeepest) {
      throw UsageError("{}: expected GeoJSON, but found more than {} levels of nesting", regions_.file_name(),
                       kDeepest);
    }
    const std::string_view text = parsed.is_string() ? std::string_view(parsed.get_ref<const std::string&>()) : "";
    tree_bytes_ += kBytesPerValue + std::ssize(text);
    regions_.RequireMemory(tree_bytes_);
    const std::string key = std::exchange(key_, event == Event::key ? text : "");
    if (depth == 1 && key == "mag" && parsed.is_number()) magnification_ = parsed;
    const bool is_after_key_of_list =
        key == "childObjects" ||
        (depth == 1 && (key == "features" || (key == "geometries" && regions_.wants_all_features())));
    const bool is_end = event == Event::array_end || event == Event::object_end;
    if (is_end && !lists_.empty() && lists_.back().depth == depth + 1) lists_.pop_back();

    const bool is_feature = !lists_.empty() && lists_.back().depth == depth && event != Event::key;
    if (is_feature && !is_end) BeginFeature();
    if (event == Event::array_start && (depth == 0 || is_after_key_of_list)) BeginList(depth + 1);
    if (event == Event::object_start && depth == 1 && key == "nuc") BeginList(depth + 1);
    if (!is_feature || event == Event::object_start || event == Event::array_start) return true;
    ReadFeature(parsed, lists_.back());
    tree_bytes_ = lists_.back().bytes_outside;
    return false;
  }

  void BeginList(int depth) {
    const bool is_outermost = lists_.empty() && depth <= 2;
    has_list_ = has_list_ || is_outermost;
    const std::string parent = lists_.empty() ? "1" : lists_.back().number;
    lists_.push_back({.depth = depth, .prefix = is_outermost ? "" : parent + "_", .bytes_outside = tree_bytes_});
  }

  void BeginFeature() {
    Cursor& list = lists_.back();
    list.number = list.prefix + std::to_string(++list.count);
    list.place = regions_.count();
  }

  [[noreturn]] void Refuse(std::string_view expected, const GeoJson& found) const {
    throw UsageError("{}{}{}: expected {}, but found {}", regions_.file_name(), where_.empty() ? "" : ", ", where_,
                     expected, Quote(found));
  }

  const GeoJson& List(const GeoJson& json, std::string_view expected) const {
    if (!json.is_array()) Refuse(expected, json);
    return json;
  }

  void ReadFeature(const GeoJson& feature, const Cursor& cursor) {
    constexpr size_t kLongestShown = 100;
    const bool is_contour = feature.contains("contour");
    const DrawnFeature::Kind kind = is_contour ? DrawnFeature::Kind::kDetection : KindOf(feature);
    if (!regions_.wants_all_features() && kind >= DrawnFeature::Kind::kTile) return regions_.SkipDetection();
    const GeoJson& properties = is_contour ? feature : Member(feature, "properties");
    Region region{TextOf(Member(properties, "name")), ClassOf(Member(properties, "classification"))};
    where_ = "feature " + cursor.number;
    if (!region.name.empty() && region.name.size() <= kLongestShown) where_ += fmt::format(" (\"{}\")", region.name);
    if (region.name.empty()) region.name = "region_" + cursor.number;
    if (!feature.is_object()) Refuse("a GeoJSON feature", feature);
    const GeoJson& geometry =
        feature.contains("geometry") || Member(feature, "type") == "Feature" ? Member(feature, "geometry") : feature;
    if (regions_.wants_all_features()) {
      if (region.class_name.empty()) region.class_name = OtherToolsClassOf(properties);
      return regions_.Visit(WithOutlines({.region = std::move(region), .kind = kind}, feature, geometry));
    }
    if (Member(properties, "isMissing") == true) return regions_.SkipMissingCore();
    if (PlaneOf(geometry) != std::pair(0, 0)) regions_.CountOtherPlane();
    if (!geometry.is_null()) ReadGeometry(geometry, region);
    if (Member(properties, "objectType") != "root") regions_.Add(std::move(region), cursor.place, where_);
  }

  // Tools such as CellViT put all cells of a class into one annotation. An area that has been measured is one thing.
  DrawnFeature WithOutlines(DrawnFeature drawn, const GeoJson& feature, const GeoJson& geometry) {
    constexpr size_t kMostPartsOfCell = 16;
    points_.clear();
    try {
      if (feature.contains("contour")) {
        drawn.region.polygons = {{ReadRing(feature["contour"])}};
        WidenContour(drawn.region.polygons[0][0]);
        drawn.magnification = magnification_;
      } else if (!geometry.is_null()) {
        ReadGeometry(geometry, drawn.region);
      }
      Region nucleus;
      if (const GeoJson& inner = Member(feature, "nucleusGeometry"); !inner.is_null()) ReadGeometry(inner, nucleus);
      drawn.nucleus = std::move(nucleus.polygons);
    } catch (const UsageError& error) {
      return {.kind = drawn.kind, .fault = error.what()};
    }
    const bool is_measured = !Member(Member(feature, "properties"), "measurements").empty();
    drawn.is_collection =
        !is_measured &&
        (drawn.kind == DrawnFeature::Kind::kAnnotation ||
         (drawn.kind == DrawnFeature::Kind::kUnknown && drawn.region.polygons.size() > kMostPartsOfCell));
    drawn.points = points_;
    drawn.plane = PlaneOf(geometry);
    return drawn;
  }

  void ReadGeometry(const GeoJson& geometry, Region& region) {
    const GeoJson& type = Member(geometry, "type");
    const GeoJson& coordinates = Member(geometry, "coordinates");
    if (coordinates.is_array() && coordinates.empty()) return;
    if (type == "Polygon") {
      region.polygons.push_back(ReadPolygon(coordinates));
    } else if (type == "MultiPolygon") {
      for (const GeoJson& part : List(coordinates, "a list of polygons")) region.polygons.push_back(ReadPolygon(part));
    } else if (type == "GeometryCollection") {
      for (const GeoJson& part : List(Member(geometry, "geometries"), "a list of geometries"))
        ReadGeometry(part, region);
    } else if (type == "Point" && regions_.wants_all_features()) {
      points_.push_back(ReadCorner(coordinates));
    } else if (type == "MultiPoint" && regions_.wants_all_features()) {
      for (const GeoJson& point : List(coordinates, "a list of points")) points_.push_back(ReadCorner(point));
    } else if (type != "Point" && type != "MultiPoint" && type != "LineString" && type != "MultiLineString") {
      Refuse(R"(a "type" such as "Polygon" or "MultiPolygon")", type);
    }
  }

  Region::Polygon ReadPolygon(const GeoJson& rings) {
    if (!rings.is_array() || rings.empty()) Refuse("a list of rings as a polygon's coordinates", rings);
    Region::Polygon polygon;
    for (const GeoJson& ring : rings) polygon.push_back(ReadRing(ring));
    return polygon;
  }

  Level0Position ReadCorner(const GeoJson& corner) const {
    const auto is_coordinate = [](const GeoJson& json) {
      return json.is_number() && std::abs(json.get<double>()) <= kFarthestCorner;
    };
    if (!corner.is_array() || corner.size() < 2 || !is_coordinate(corner[0]) || !is_coordinate(corner[1])) {
      Refuse("a corner as [x, y], in pixels", corner);
    }
    return {corner[0], corner[1]};
  }

  Region::Ring ReadRing(const GeoJson& corners) {
    Region::Ring ring;
    for (const GeoJson& corner : List(corners, "a ring, which is a list of corners"))
      ring.push_back(ReadCorner(corner));
    if (ring.size() > 2 && (ring.front().x != ring.back().x || ring.front().y != ring.back().y))
      regions_.CountOpenRing();
    return ring;
  }

  RegionCollector& regions_;
  std::vector<Cursor> lists_;  // that the parser is in, from the outermost
  int64_t tree_bytes_ = 0;
  std::string key_;  // if that was the last event
  std::optional<double> magnification_;
  bool has_list_ = false;  // at the top
  std::string where_;
  std::vector<Level0Position> points_;  // of the present feature
};

}  // namespace

// Python writes a dictionary with apostrophes.
std::string ClassInText(std::string_view text) {
  constexpr size_t kLongest = 1000;
  if (!text.starts_with('{') || text.size() > kLongest) return std::string(Trim(text));
  std::string quoted(text);
  if (text.starts_with("{'")) std::ranges::replace(quoted, '\'', '"');
  const GeoJson parsed = GeoJson::parse(quoted, nullptr, false);
  return parsed.contains("name") || parsed.contains("names") ? ClassOf(parsed) : std::string(text);
}

void ReadGeoJson(const std::function<std::string()>& read, RegionCollector& regions) {
  StrictJson strict(read, regions);
  std::istream text(&strict);
  GeoJsonReader(regions).ReadAll(text);
}

}  // namespace slidemill
