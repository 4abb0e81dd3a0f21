// The shape of one object, in pixels, as scikit-image's regionprops defines it.
#pragma once

#include <vector>

#include <array>
#include "core/labels.h"
#include "kernels/cpu/stencil.h"

namespace slidemill::cpu {

// How the perimeter passes a border pixel.
enum Passage : uint8_t { kNowhere, kStraight, kDiagonal, kBent };

// By the number of border pixels that share an edge with it, and that share a corner.
inline constexpr std::array<std::array<Passage, 5>, 5> kPassages{{
    {kNowhere, kNowhere, kDiagonal, kNowhere, kNowhere},
    {kNowhere, kBent, kBent, kDiagonal, kNowhere},
    {kStraight, kStraight, kStraight, kNowhere, kNowhere},
    {kStraight, kStraight, kStraight, kNowhere, kNowhere},
    {kNowhere, kNowhere, kNowhere, kNowhere, kNowhere},
}};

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

// Keeps its memory from object to object.
class ShapeGauge {
 public:
  ShapeCounts Count(const Object& object);

 private:
  std::array<int64_t, 4> CountPassages(const Object& object);
  int64_t ConvexArea(const Object& object);
  int64_t SumOfRightmostColumns();

  Stencil stencil_;
  std::vector<const uint8_t*> border_;
  std::vector<Point> row_ends_;
  std::vector<Point> hull_;
};

}  // namespace slidemill::cpu
