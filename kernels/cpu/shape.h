// The shape of one object, in pixels, as scikit-image's regionprops defines it.
#pragma once

#include <array>
#include <vector>

#include "kernels/cpu/passages.h"

namespace slidemill::cpu {

// The whole numbers that the features are made from. The sums are over the pixels, from the corner of the box.
struct ShapeCounts {
  int64_t x = 0;
  int64_t y = 0;
  int64_t xx = 0;
  int64_t xy = 0;
  int64_t yy = 0;
  std::array<int64_t, 4> passages{};
  int64_t convex_area = 0;  // the pixel centres in or on the convex hull of the midpoints of the pixels' edges
};

// The length of the line through the centres of the border pixels (Benkrid and Crookes).
double Perimeter(const ShapeCounts& counts);

// The ellipse with the object's second moments.
struct Ellipse {
  double major_axis;
  double minor_axis;
  double orientation;  // from the vertical to the major axis, anticlockwise on the screen, in (-pi/2, pi/2]
  double eccentricity;
};

Ellipse FitEllipse(const ShapeCounts& counts, int pixels);
// The same for an object whose sums may not fit 64 bits.
Ellipse FitEllipseOfAnySize(const Object& object, int64_t pixels);

// Keeps its memory from object to object.
class ShapeGauge {
 public:
  ShapeCounts Count(const Object& object);
  // Gives only the passages and the convex area.
  ShapeCounts CountOutline(const Object& object);

 private:
  int64_t ConvexArea(const Object& object);

  std::vector<uint64_t> rows_;
  std::vector<Point> row_ends_;
};

}  // namespace slidemill::cpu
