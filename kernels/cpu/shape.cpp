#include "kernels/cpu/shape.h"

#include <array>
#include <cmath>
#include <numbers>

namespace slidemill::cpu {
namespace {

// The sum of k^2 for 0 <= k < n.
int64_t SumOfSquaresBelow(int64_t n) { return (n - 1) * n * (2 * n - 1) / 6; }

int FloorDiv(int dividend, int divisor) { return dividend / divisor - (dividend % divisor < 0 ? 1 : 0); }

}  // namespace

ShapeCounts ShapeGauge::Count(const Object& object) {
  ShapeCounts counts{.passages = CountPassages(object), .convex_area = ConvexArea(object)};
  for (const Run& run : object.runs) {
    const Rect span = run.box().Moved(-object.box.origin());
    const int64_t length = span.width();
    const int64_t row_x = length * (span.x0 + span.x1 - 1) / 2;
    counts.x += row_x;
    counts.y += length * span.y0;
    counts.xx += SumOfSquaresBelow(span.x1) - SumOfSquaresBelow(span.x0);
    counts.xy += row_x * span.y0;
    counts.yy += length * span.y0 * span.y0;
  }
  return counts;
}

double Perimeter(const ShapeCounts& counts) {
  using std::numbers::sqrt2;
  const auto passages = [&](Passage kind) { return static_cast<double>(counts.passages[kind]); };
  return passages(kStraight) + passages(kDiagonal) * sqrt2 + passages(kBent) * (1 + sqrt2) / 2;
}

Ellipse FitEllipse(const ShapeCounts& counts, int pixels) {
  const auto& [x, y, xx, xy, yy, passages, convex_area] = counts;
  // The central moments times the squared area, which are whole numbers.
  const __int128_t area = pixels;
  const auto across = static_cast<double>(area * xx - __int128_t{x} * x);
  const auto down = static_cast<double>(area * yy - __int128_t{y} * y);
  const auto mixed = static_cast<double>(area * xy - __int128_t{x} * y);

  const double spread = std::sqrt((across - down) * (across - down) + 4 * mixed * mixed);
  const double major = (across + down + spread) / 2;
  const double minor = std::max(0.0, (across + down - spread) / 2);
  return {.major_axis = 4 * std::sqrt(major) / pixels,
          .minor_axis = 4 * std::sqrt(minor) / pixels,
          .orientation = spread == 0 ? std::numbers::pi / 4 : std::atan2(2 * mixed, down - across) / 2,
          .eccentricity = major == 0 ? 0 : std::sqrt(std::min(1.0, spread / major))};
}

std::array<int64_t, 4> ShapeGauge::CountPassages(const Object& object) {
  constexpr uint8_t kBorder = 2;  // beside the stencil's own bit
  stencil_.Draw(object.runs, object.box);
  const ptrdiff_t row = stencil_.stride();
  border_.resize(std::max<size_t>(border_.size(), object.area));
  size_t count = 0;
  for (const Run& run : object.runs) {
    uint8_t* const first = stencil_.At(run.x0, run.y);
    uint8_t* const last = first + run.length() - 1;
    for (uint8_t* cell = first; cell <= last; ++cell) {
      const int inner = cell[-row] & cell[row] & static_cast<int>(cell != first) & static_cast<int>(cell != last);
      *cell = static_cast<uint8_t>(1 + kBorder * (1 - inner));
      border_[count] = cell;
      count += 1 - inner;
    }
  }
  std::array<int64_t, 4> passages{};
  for (const uint8_t* cell : std::span(border_).first(count)) {
    const auto on_border = [cell](ptrdiff_t offset) { return cell[offset] / kBorder; };
    const int edges = on_border(-1) + on_border(1) + on_border(-row) + on_border(row);
    const int corners = on_border(-row - 1) + on_border(-row + 1) + on_border(row - 1) + on_border(row + 1);
    ++passages[kPassages[edges][corners]];
  }
  return passages;
}

// The hull's left side is the right side of the mirrored object.
int64_t ShapeGauge::ConvexArea(const Object& object) {
  int64_t area = object.box.height();
  for (const bool mirrored : {false, true}) {
    row_ends_.clear();
    for (const Run& run : object.runs) {
      const Point end{mirrored ? object.box.x0 - run.x0 : run.x1 - 1 - object.box.x0, run.y - object.box.y0};
      if (row_ends_.empty() || row_ends_.back().y != end.y) row_ends_.push_back(end);
      row_ends_.back().x = std::max(row_ends_.back().x, end.x);
    }
    area += SumOfRightmostColumns();
  }
  return area;
}

// Andrew's monotone chain, in half pixels, and then the last pixel centre of each row that it encloses.
int64_t ShapeGauge::SumOfRightmostColumns() {
  hull_.clear();
  const auto add = [this](Point next) {
    if (!hull_.empty() && hull_.back().y == next.y) {
      if (hull_.back().x >= next.x) return;
      hull_.pop_back();
    }
    for (; hull_.size() >= 2; hull_.pop_back()) {
      const Point a = hull_[hull_.size() - 2];
      const Point b = hull_.back();
      if ((b.x - a.x) * (next.y - a.y) > (next.x - a.x) * (b.y - a.y)) break;
    }
    hull_.push_back(next);
  };
  for (const Point end : row_ends_) {
    add({2 * end.x, 2 * end.y - 1});
    add({2 * end.x + 1, 2 * end.y});
    add({2 * end.x, 2 * end.y + 1});
  }
  int64_t sum = 0;
  const Point* from = hull_.data();
  for (int y = 0; y < hull_.back().y; y += 2) {
    while (from[1].y < y) ++from;
    const Point edge = from[1] + -from[0];
    sum += FloorDiv(from->x * edge.y + edge.x * (y - from->y), 2 * edge.y);
  }
  return sum;
}

}  // namespace slidemill::cpu
