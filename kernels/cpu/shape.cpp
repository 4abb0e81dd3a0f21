#include "kernels/cpu/shape.h"

#include <array>
#include <cmath>
#include <numbers>

namespace slidemill::cpu {
namespace {

// The sum of k^2 for 0 <= k < n.
int64_t SumOfSquaresBelow(int64_t n) { return (n - 1) * n * (2 * n - 1) / 6; }

int64_t FloorDiv(int64_t dividend, int divisor) { return dividend / divisor - (dividend % divisor < 0 ? 1 : 0); }

// Andrew's monotone chain, in place, for the right side of points that go down.
std::span<Point> KeepConvex(std::span<Point> points) {
  size_t kept = 0;
  for (const Point next : points) {
    for (; kept >= 2; --kept) {
      const Point a = points[kept - 2];
      const Point b = points[kept - 1];
      if (int64_t{b.x - a.x} * (next.y - a.y) > int64_t{next.x - a.x} * (b.y - a.y)) break;
    }
    points[kept++] = next;
  }
  return points.first(kept);
}

// The hull of the midpoints of the pixels' edges is that of their centres, with each side moved out by half a pixel
// across or by half a pixel down, whichever is further. This adds up the last pixel centre that it encloses in each
// row.
int64_t SumOfRightmostColumns(std::span<const Point> hull) {
  int64_t sum = hull[0].x;
  for (size_t i = 1; i < hull.size(); ++i) {
    const auto [dx, dy] = hull[i] + -hull[i - 1];
    const int outset = std::max(dy, std::abs(dx));
    sum += hull[i].x + outset / (2 * dy);  // a flat side passes its outer end
    for (int64_t k = 1; k < dy; ++k) sum += hull[i - 1].x + FloorDiv(2 * k * dx + outset, 2 * dy);
  }
  return sum;
}

// `sums` has x, y, xx, xy and yy.
template <class Sums>
void AddMoments(const Object& object, Sums& sums) {
  for (const Run& run : object.runs) {
    const Rect span = run.box().Moved(-object.box.origin());
    const int64_t length = span.width();
    const int64_t row_x = length * (span.x0 + span.x1 - 1) / 2;
    sums.x += row_x;
    sums.y += length * span.y0;
    sums.xx += SumOfSquaresBelow(span.x1) - SumOfSquaresBelow(span.x0);
    sums.xy += row_x * span.y0;
    sums.yy += length * span.y0 * span.y0;
  }
}

template <class Sums>
Ellipse EllipseOf(const Sums& sums, int64_t pixels) {
  // The central moments times the squared area, which are whole numbers.
  const __int128_t area = pixels;
  const auto across = static_cast<double>(area * sums.xx - __int128_t{sums.x} * sums.x);
  const auto down = static_cast<double>(area * sums.yy - __int128_t{sums.y} * sums.y);
  const auto mixed = static_cast<double>(area * sums.xy - __int128_t{sums.x} * sums.y);

  const double spread = std::sqrt((across - down) * (across - down) + 4 * mixed * mixed);
  const double major = (across + down + spread) / 2;
  const double minor = std::max(0.0, (across + down - spread) / 2);
  return {.major_axis = 4 * std::sqrt(major) / static_cast<double>(pixels),
          .minor_axis = 4 * std::sqrt(minor) / static_cast<double>(pixels),
          .orientation = spread == 0 ? std::numbers::pi / 4 : std::atan2(2 * mixed, down - across) / 2,
          .eccentricity = major == 0 ? 0 : std::sqrt(std::min(1.0, spread / major))};
}

}  // namespace

ShapeCounts ShapeGauge::CountOutline(const Object& object) {
  return {.passages = CountPassages(object, rows_), .convex_area = ConvexArea(object)};
}

ShapeCounts ShapeGauge::Count(const Object& object) {
  ShapeCounts counts = CountOutline(object);
  AddMoments(object, counts);
  return counts;
}

double Perimeter(const ShapeCounts& counts) {
  using std::numbers::sqrt2;
  const auto passages = [&](Passage kind) { return static_cast<double>(counts.passages[kind]); };
  return passages(kStraight) + passages(kDiagonal) * sqrt2 + passages(kBent) * (1 + sqrt2) / 2;
}

Ellipse FitEllipse(const ShapeCounts& counts, int pixels) { return EllipseOf(counts, pixels); }

Ellipse FitEllipseOfAnySize(const Object& object, int64_t pixels) {
  struct {
    __int128_t x, y, xx, xy, yy;
  } sums{};
  AddMoments(object, sums);
  return EllipseOf(sums, pixels);
}

// The hull's left side is the right side of the mirrored object.
int64_t ShapeGauge::ConvexArea(const Object& object) {
  int64_t area = object.box.height();
  row_ends_.resize(std::max<size_t>(row_ends_.size(), object.box.height()));
  for (const bool mirrored : {false, true}) {
    size_t rows = 0;
    Point last{0, -1};
    for (const Run& run : object.runs) {
      const Point end{mirrored ? object.box.x0 - run.x0 : run.x1 - 1 - object.box.x0, run.y - object.box.y0};
      const bool is_new = end.y != last.y;
      last = {is_new ? end.x : std::max(last.x, end.x), end.y};
      rows += is_new ? 1 : 0;
      row_ends_[rows - 1] = last;
    }
    area += SumOfRightmostColumns(KeepConvex(std::span(row_ends_).first(rows)));
  }
  return area;
}

}  // namespace slidemill::cpu
