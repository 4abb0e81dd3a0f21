#include "objects/wkb.h"

#include "core/bytes.h"

namespace slidemill {
namespace {

constexpr uint8_t kLittleEndian = 1;
enum WkbType : uint32_t { kPolygon = 3, kMultiPolygon = 6 };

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

}  // namespace slidemill
