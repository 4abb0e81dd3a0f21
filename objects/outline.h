// An object's outline along its pixels' edges, as polygons that are valid by the OGC's rules.
#pragma once

#include <span>
#include <vector>

#include "core/labels.h"
#include "core/region_map.h"
#include "kernels/cpu/stencil.h"
#include "objects/batch.h"

namespace slidemill {

// Each 4-connected part is a polygon: a shell, then its holes. No ring touches itself.
// With y pointing down, shells run clockwise on the screen, which makes them anticlockwise in GeoJSON's terms.
struct Outline {
  struct Ring {
    size_t first;  // in `corners`; the first corner is not repeated at the end
    size_t count;
    bool is_shell;
  };

  std::vector<Point> corners;
  std::vector<Ring> rings;

  std::span<const Point> CornersOf(const Ring& ring) const {
    return std::span(corners).subspan(ring.first, ring.count);
  }
  size_t CountPolygons() const { return std::ranges::count(rings, true, &Ring::is_shell); }
};

// The value is not negative. This is several times as fast as std::lround, which is a call.
// NOLINTNEXTLINE(bugprone-incorrect-roundings)
inline int NearestWhole(double value) { return static_cast<int>(value + 0.5); }

// Where the corner of an analysis pixel lies in level 0, in hundredths of a pixel. Files hold outlines to that
// precision, which only exact resampling needs.
inline Point HundredthsAtLevel0(Point corner, const Scale& scale) {
  const auto [x, y] = scale.CornerAtLevel0(corner);
  return {NearestWhole(100 * x), NearestWhole(100 * y)};
}

// The analysis pixel's corner that a file has at this position of level 0. Nothing if that is not on the slide.
std::optional<Point> CornerFromLevel0(Level0Position position, const Scale& scale);

// Gives the region the outline's polygons, in level 0.
void AddToRegion(const Outline& outline, const Scale& scale, Region& region);

// Adds the shape that has this outline to the batch. Returns false, and adds nothing, unless it follows pixels' edges
// and encloses some.
bool AddShapeWithin(const Outline& outline, Batch& batch);

// A tracer keeps its memory from object to object.
class OutlineTracer {
 public:
  // The result holds until the next call.
  const Outline& Trace(std::span<const Run> runs);
  // An object whose pixels are not known has its box as its outline.
  const Outline& Trace(const Batch& batch, size_t row);

 private:
  void TraceStack(std::span<const Run> runs);
  void TracePart(std::span<const Run> runs, const Rect& box);
  void TraceLargePart(std::span<const Run> runs, const Rect& box);
  void FollowRing(Point start, bool is_shell);

  Outline outline_;
  cpu::Stencil stencil_;
  std::vector<Run> runs_;
};

}  // namespace slidemill
