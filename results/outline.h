// An object's outline along its pixels' edges, as polygons that are valid by the OGC's rules.
#pragma once

#include <span>
#include <vector>

#include "core/labels.h"
#include "kernels/cpu/stencil.h"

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
};

// Keeps its memory from object to object.
class OutlineTracer {
 public:
  // The result holds until the next call.
  const Outline& Trace(const Object& object);

 private:
  void TraceStack(std::span<const Run> runs);
  void TracePart(std::span<const Run> runs, const Rect& box);
  void FollowRing(Point start, bool is_shell);

  Outline outline_;
  cpu::Stencil stencil_;
  std::vector<Run> runs_;
};

}  // namespace slidemill
