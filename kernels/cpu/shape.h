// The shape of one object, in pixels, as scikit-image's regionprops defines it.
#pragma once

#include <vector>

#include "core/labels.h"
#include "kernels/cpu/stencil.h"

namespace slidemill::cpu {

// The ellipse with the object's second moments.
struct Ellipse {
  double major_axis;
  double minor_axis;
  double orientation;  // from the vertical to the major axis, anticlockwise on the screen, in (-pi/2, pi/2]
  double eccentricity;
};

Ellipse FitEllipse(const Object& object);

// Keeps its memory from object to object.
class ShapeGauge {
 public:
  // The length of the line through the centres of the border pixels (Benkrid and Crookes).
  double Perimeter(const Object& object);
  // The pixel centres in or on the convex hull of the midpoints of the pixels' edges.
  int ConvexArea(const Object& object);

 private:
  int64_t SumOfRightmostColumns();

  Stencil stencil_;
  std::vector<const uint8_t*> border_;
  std::vector<Point> row_ends_;
  std::vector<Point> hull_;
};

}  // namespace slidemill::cpu
