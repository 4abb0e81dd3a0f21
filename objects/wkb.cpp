#include "objects/wkb.h"

#include <algorithm>
#include <bit>
#include "core/bytes.h"
#include "core/error.h"

namespace slidemill {
namespace {

constexpr uint8_t kLittleEndian = 1;
enum WkbType : uint32_t { kPoint = 1, kLine = 2, kPolygon = 3, kMultiPolygon = 6, kCollection = 7 };

// A ring ends with its first corner.
void AppendRing(std::span<const Point> corners, const Scale& scale, std::string& bytes) {
  AppendBytes(bytes, static_cast<uint32_t>(corners.size() + 1));
  const size_t start = bytes.size();
  bytes.resize(start + (corners.size() + 1) * sizeof(Level0Position));
  char* out = &bytes[start];
  for (const Point corner : corners) {
    const Point hundredths = HundredthsAtLevel0(corner, scale);
    out = std::ranges::copy(BytesOf(Level0Position{hundredths.x / 100.0, hundredths.y / 100.0}), out).out;
  }
  std::copy_n(&bytes[start], sizeof(Level0Position), out);
}

bool TakeRing(std::string_view& bytes, const Scale& scale, bool is_shell, Outline& outline) {
  uint32_t count = 0;
  if (!TryTakeBytes(bytes, count) || count < 2) return false;
  outline.rings.push_back({outline.corners.size(), count - 1, is_shell});
  for (Level0Position position; count > 0; --count) {
    const std::optional<Point> corner =
        TryTakeBytes(bytes, position) ? CornerFromLevel0(position, scale) : std::nullopt;
    if (!corner) return false;
    outline.corners.push_back(*corner);
  }
  outline.corners.pop_back();
  return true;
}

// Gives the number of parts that follow, if the geometry is of that type.
std::optional<uint32_t> TakeHeader(std::string_view& bytes, WkbType wanted) {
  std::string_view rest = bytes;
  uint8_t order = 0;
  uint32_t type = 0;
  uint32_t parts = 0;
  if (!TryTakeBytes(rest, order, type, parts) || order != kLittleEndian || type != wanted) return std::nullopt;
  bytes = rest;
  return parts;
}

// The parts of a collection simply follow it, so no depth of nesting takes recursion, as it does in GEOS.
class ForeignWkb {
 public:
  explicit ForeignWkb(std::string_view bytes) : rest_(bytes) {}

  std::vector<Region::Polygon> TakePolygons() {
    std::vector<Region::Polygon> polygons;
    for (uint64_t geometries = 1; geometries > 0; --geometries) {
      const uint32_t type = TakeType();
      if (type < kPoint || type > kCollection) throw SlideError("a geometry is of an unknown type");
      const uint32_t parts = type == kPoint ? 1 : Take<uint32_t>();
      if (type <= kLine) TakeCorners(parts);
      if (type > kPolygon) geometries += parts;
      if (type != kPolygon) continue;
      Region::Polygon polygon;
      while (polygon.size() < parts) polygon.push_back(TakeCorners(Take<uint32_t>()));
      if (!polygon.empty() && !polygon[0].empty()) polygons.push_back(std::move(polygon));
    }
    return polygons;
  }

 private:
  template <class T>
  T Take() {
    std::array<char, sizeof(T)> bytes{};
    if (!TryTakeBytes(rest_, bytes)) throw SlideError("a geometry is cut short");
    if (is_big_endian_) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  // ISO adds 1000 for z and 2000 for m. PostGIS sets the top bits for those, and for a reference system.
  uint32_t TakeType() {
    is_big_endian_ = Take<uint8_t>() != kLittleEndian;
    const auto code = Take<uint32_t>();
    if ((code & 1U << 29) != 0) Take<uint32_t>();
    const uint32_t iso = code & 0xffff;
    further_axes_ = std::popcount(code >> 30) + std::popcount(iso / 1000);
    return iso % 1000;
  }

  Region::Ring TakeCorners(uint32_t count) {
    Region::Ring corners;
    while (corners.size() < count) {
      corners.push_back({Take<double>(), Take<double>()});
      for (int axis = 0; axis < further_axes_; ++axis) Take<double>();
    }
    return corners;
  }

  std::string_view rest_;
  bool is_big_endian_ = false;
  int further_axes_ = 0;
};

}  // namespace

void AppendWkb(const Outline& outline, const Scale& scale, std::string& bytes) {
  const auto polygons = static_cast<uint32_t>(outline.CountPolygons());
  if (polygons > 1) AppendBytes(bytes, kLittleEndian, kMultiPolygon, polygons);
  for (auto ring = outline.rings.begin(); ring != outline.rings.end(); ++ring) {
    if (ring->is_shell) {
      const auto next_shell = std::ranges::find(ring + 1, outline.rings.end(), true, &Outline::Ring::is_shell);
      AppendBytes(bytes, kLittleEndian, kPolygon, static_cast<uint32_t>(next_shell - ring));
    }
    AppendRing(outline.CornersOf(*ring), scale, bytes);
  }
}

bool ParseWkb(std::string_view bytes, const Scale& scale, Outline& outline) {
  outline.corners.clear();
  outline.rings.clear();
  for (uint32_t polygons = TakeHeader(bytes, kMultiPolygon).value_or(1); polygons > 0; --polygons) {
    const std::optional<uint32_t> rings = TakeHeader(bytes, kPolygon);
    if (!rings) return false;
    for (uint32_t ring = 0; ring < *rings; ++ring) {
      if (!TakeRing(bytes, scale, ring == 0, outline)) return false;
    }
  }
  return bytes.empty();
}

std::vector<Region::Polygon> PolygonsInWkb(std::string_view bytes) { return ForeignWkb(bytes).TakePolygons(); }

}  // namespace slidemill
