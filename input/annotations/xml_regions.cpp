// Regions from the XML of ASAP, of Aperio's ImageScope, of HALO, which is much the same, and of NDP.view.
#include <cmath>
#include <numbers>
#include <pugixml.hpp>

#include "core/error.h"
#include "core/text.h"
#include "input/annotations/region_formats.h"

namespace slidemill {
namespace {

using Nodes = std::vector<pugi::xml_node>;

struct Box {
  Level0Position low{HUGE_VAL, HUGE_VAL};
  Level0Position high{-HUGE_VAL, -HUGE_VAL};

  explicit Box(const Region::Ring& ring) {
    for (const auto [x, y] : ring) {
      low = {std::min(low.x, x), std::min(low.y, y)};
      high = {std::max(high.x, x), std::max(high.y, y)};
    }
  }

  bool Meets(const Box& b) const {
    return low.x < b.high.x && b.low.x < high.x && low.y < b.high.y && b.low.y < high.y;
  }
  bool Surrounds(const Box& b) const {
    return low.x < b.low.x && b.high.x < high.x && low.y < b.low.y && b.high.y < high.y;
  }
};

Region::Ring RectangleIn(const Box& box) {
  return {box.low, {box.high.x, box.low.y}, box.high, {box.low.x, box.high.y}};
}

// With a corner for each degree, its area is short by 0.005%.
Region::Ring EllipseIn(const Box& box) {
  Region::Ring ring;
  for (int degree = 0; degree < 360; ++degree) {
    const double angle = degree * std::numbers::pi / 180;
    ring.push_back({std::lerp(box.low.x, box.high.x, (1 + std::cos(angle)) / 2),
                    std::lerp(box.low.y, box.high.y, (1 + std::sin(angle)) / 2)});
  }
  return ring;
}

Nodes ChildrenOf(pugi::xml_node parent, const char* name) {
  const auto children = parent.children(name);
  return {children.begin(), children.end()};
}

class XmlReader {
 public:
  explicit XmlReader(RegionCollector& regions) : regions_(regions) {}

  // A spline is taken as the polygon through its points.
  void ReadAsap(pugi::xml_node root) {
    for (const pugi::xml_node node : root.child("Annotations").children("Annotation")) {
      const std::string_view group = node.attribute("PartOfGroup").value();
      Region region = Begin(node.attribute("Name").value(), group == "None" ? "" : group);
      Nodes corners = ChildrenOf(node.child("Coordinates"), "Coordinate");
      std::ranges::stable_sort(corners, {}, [](pugi::xml_node corner) { return corner.attribute("Order").as_int(); });
      const std::string_view type = node.attribute("Type").value();
      if (type != "Dot" && type != "PointSet" && type != "Measurement") region.polygons = {{RingOf(corners)}};
      regions_.Add(std::move(region), regions_.count(), where_);
    }
  }

  // A layer is a class. What its negative pen draws is cut out of its regions, but for islands within that.
  void ReadImageScopeLayer(pugi::xml_node layer) {
    constexpr size_t kMostPairs = 100'000'000;
    std::vector<std::pair<Region, std::string>> drawn;
    std::vector<std::pair<Region::Polygon, Box>> negatives;
    for (const pugi::xml_node node : layer.child("Regions").children("Region")) {
      Region region = Begin(node.attribute("Text").value(), layer.attribute("Name").value());
      region.polygons = ImageScopeShape(node);
      if (node.attribute("NegativeROA").as_bool() && !region.polygons.empty()) {
        negatives.emplace_back(region.polygons[0], Box(region.polygons[0][0]));
      } else {
        drawn.emplace_back(std::move(region), where_);
      }
    }
    if (drawn.size() * negatives.size() > kMostPairs) {
      throw UsageError("{}: a layer has over {} pairs of a region and a negative one", regions_.file_name(),
                       kMostPairs);
    }
    if (drawn.empty() && !negatives.empty()) {
      Region region{"negative", "Ignore*"};
      for (auto& [polygon, box] : negatives) region.polygons.push_back(std::move(polygon));
      regions_.Add(std::move(region), regions_.count(), where_);
    }
    for (auto& [region, where] : drawn) {
      const Box own(region.polygons.empty() ? Region::Ring() : region.polygons[0][0]);
      for (const auto& [polygon, box] : negatives) {
        if (box.Meets(own) && !box.Surrounds(own)) region.cut_outs.push_back(polygon);
      }
      regions_.Add(std::move(region), regions_.count(), where);
    }
  }

  // A title is the class too, since there is no other.
  void ReadNdpView(pugi::xml_node state) {
    const pugi::xml_node node = state.child("annotation");
    const std::string_view type = node.attribute("type").value();
    const auto place_of = [this](pugi::xml_node point) {
      return Level0Position{Coordinate(point.child_value("x"), "x"), Coordinate(point.child_value("y"), "y")};
    };
    Region region = Begin(state.child_value("title"), state.child_value("title"));
    if (type == "circle") {
      const auto [x, y] = place_of(node);
      const double radius = Coordinate(node.child_value("radius"), "radius");
      region.polygons = {{EllipseIn(Box({{x - radius, y - radius}, {x + radius, y + radius}}))}};
    } else if (type == "freehand" && node.child("closed").text().as_bool(true)) {
      Region::Ring& ring = region.polygons.emplace_back().emplace_back();
      for (const pugi::xml_node point : node.child("pointlist").children("point")) ring.push_back(place_of(point));
    }
    regions_.SetNanometres();
    regions_.Add(std::move(region), regions_.count(), where_);
  }

 private:
  Region Begin(std::string_view name, std::string_view class_name) {
    where_ = fmt::format("annotation {}", ++count_);
    return {name.empty() ? fmt::format("region_{}", count_) : std::string(name), std::string(class_name)};
  }

  double Coordinate(std::string_view text, const char* axis) const {
    const std::optional<double> value = ParseLocalNumber(text);
    if (value && std::abs(*value) <= kFarthestCorner) return *value;
    throw UsageError("{}, {}: expected a corner's {} in pixels, but found \"{:.60}\"", regions_.file_name(), where_,
                     axis, text);
  }

  Region::Ring RingOf(const Nodes& corners) const {
    Region::Ring ring;
    for (const pugi::xml_node corner : corners)
      ring.push_back({Coordinate(corner.attribute("X").value(), "X"), Coordinate(corner.attribute("Y").value(), "Y")});
    return ring;
  }

  // ImageScope numbers the types, and HALO names them. Arrows, rulers and counters have no area.
  std::vector<Region::Polygon> ImageScopeShape(pugi::xml_node node) {
    const std::string_view type = node.attribute("Type").as_string("0");
    const bool is_ellipse = type == "2" || type == "Ellipse";
    const bool is_box = is_ellipse || type == "1" || type == "Rectangle";
    if (!is_box && type != "0" && type != "Polygon") return {};
    Region::Ring ring =
        RingOf(ChildrenOf(node.child("Vertices"), node.child("Vertices").child("V").empty() ? "Vertex" : "V"));
    if (ring.size() == 2 && is_box) ring = is_ellipse ? EllipseIn(Box(ring)) : RectangleIn(Box(ring));
    held_bytes_ += static_cast<int64_t>(ring.capacity() * sizeof(Level0Position));
    regions_.RequireMemory(held_bytes_);
    return {{std::move(ring)}};
  }

  RegionCollector& regions_;
  int count_ = 0;
  int64_t held_bytes_ = 0;
  std::string where_;
};

}  // namespace

void ReadAnnotationXml(std::string text, RegionCollector& regions) {
  constexpr int64_t kBytesPerTag = 128;  // for its node, and one for any text before it
  constexpr int64_t kBytesPerAttribute = 40;
  regions.RequireMemory(std::ssize(text) + kBytesPerTag * std::ranges::count(text, '<') +
                        kBytesPerAttribute * std::ranges::count(text, '='));
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_buffer_inplace(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed) {
    throw UsageError("{}: this XML is broken at byte {}: {}", regions.file_name(), parsed.offset, parsed.description());
  }
  const pugi::xml_node root = document.document_element();
  const std::string_view kind = root.name();
  XmlReader reader(regions);
  if (kind == "ASAP_Annotations") return reader.ReadAsap(root);
  for (const pugi::xml_node state : root.children("ndpviewstate")) reader.ReadNdpView(state);
  if (kind != "Annotations" && kind != "annotations") {
    throw UsageError(
        "{}: expected the XML of ASAP, ImageScope, HALO or NDP.view, but found <{:.60}>; export the regions as GeoJSON",
        regions.file_name(), kind);
  }
  for (const pugi::xml_node layer : root.children("Annotation")) reader.ReadImageScopeLayer(layer);
}

}  // namespace slidemill
