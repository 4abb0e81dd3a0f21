#include "objects/outline.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

// One run to a row, each sharing an edge with the next: most nuclei.
bool IsStack(std::span<const Run> runs) {
  return std::ranges::adjacent_find(runs, [](const Run& a, const Run& b) {
           return b.y != a.y + 1 || b.x0 >= a.x1 || b.x1 <= a.x0;
         }) == runs.end();
}

constexpr uint8_t kLeftEdgeTraced = 2;  // beside the stencil's own bit
constexpr int64_t kLargestStencil = 4 << 20;

enum Heading { kUp, kRight, kDown, kLeft };
constexpr std::array<Point, 4> kStep{{{0, -1}, {1, 0}, {0, 1}, {-1, 0}}};

// In quarters, clockwise, from whether the pixels ahead on the left and on the right belong to the part.
unsigned TurnAt(unsigned left, unsigned right) { return 3 * left | (right ^ 1); }

// Finds the run that holds a pixel.
class RunsByRow {
 public:
  RunsByRow(std::span<const Run> runs, const Rect& box) : runs_(runs), box_(box), starts_(box.height() + 1) {
    for (size_t i = 0; i < runs.size(); ++i) starts_[runs[i].y - box.y0 + 1] = i + 1;
  }

  const Run* At(Point pixel) const {
    if (!box_.Contains(pixel)) return nullptr;
    const Run* end = runs_.data() + starts_[pixel.y - box_.y0 + 1];
    const Run* run = std::ranges::upper_bound(runs_.data() + starts_[pixel.y - box_.y0], end, pixel.x, {}, &Run::x1);
    return run != end && run->x0 <= pixel.x ? run : nullptr;
  }

 private:
  std::span<const Run> runs_;  // The runs are connected, so each row has some.
  Rect box_;
  std::vector<size_t> starts_;
};

}  // namespace

const Outline& OutlineTracer::Trace(std::span<const Run> runs) {
  outline_.corners.clear();
  outline_.rings.clear();
  if (IsStack(runs)) {
    TraceStack(runs);
    return outline_;
  }
  runs_.assign(runs.begin(), runs.end());
  if (cpu::LabelRuns(runs_, Connectivity::kFour) > 1) {
    std::ranges::sort(runs_, {}, [](const Run& run) { return std::tuple(run.label, run.y, run.x0); });
  }
  for (auto first = runs_.begin(), last = first; first != runs_.end(); first = last) {
    Rect box = first->box();
    for (; last != runs_.end() && last->label == first->label; ++last) box = box.Union(last->box());
    TracePart({first, last}, box);
  }
  return outline_;
}

const Outline& OutlineTracer::Trace(const Batch& batch, size_t row) {
  if (batch.shapes[row].run_count > 0) return Trace(batch.RunsOf(row));
  const Rect& box = batch.shapes[row].box;
  outline_.corners = {{box.x0, box.y0}, {box.x1, box.y0}, {box.x1, box.y1}, {box.x0, box.y1}};
  outline_.rings = {{0, outline_.corners.size(), true}};
  return outline_;
}

// Down the right side and up the left. Corners are written in any case, and kept where the side moves.
void OutlineTracer::TraceStack(std::span<const Run> runs) {
  outline_.corners.resize(4 * runs.size() + 2);
  Point* next = outline_.corners.data();
  const auto step = [&next](int from_x, int to_x, int y) {
    next[0] = {from_x, y};
    next[1] = {to_x, y};
    next += from_x != to_x ? 2 : 0;
  };
  step(runs.front().x0, runs.front().x1, runs.front().y);
  for (size_t i = 1; i < runs.size(); ++i) step(runs[i - 1].x1, runs[i].x1, runs[i].y);
  step(runs.back().x1, runs.back().x0, runs.back().y + 1);
  for (size_t i = runs.size() - 1; i > 0; --i) step(runs[i].x0, runs[i - 1].x0, runs[i].y);
  outline_.corners.resize(next - outline_.corners.data());
  outline_.rings.push_back({0, outline_.corners.size(), true});
}

// Every ring passes the left edge of some run, and the shell passes the first run's.
void OutlineTracer::TracePart(std::span<const Run> runs, const Rect& box) {
  if (box.size().Area() > kLargestStencil) return TraceLargePart(runs, box);
  stencil_.Draw(runs, box);
  for (const Run& run : runs) {
    if ((*stencil_.At(run.x0, run.y) & kLeftEdgeTraced) == 0) FollowRing({run.x0, run.y}, &run == runs.data());
  }
}

// Takes the walk of FollowRing, but asks the runs, since a stencil might be as large as the slide.
void OutlineTracer::TraceLargePart(std::span<const Run> runs, const Rect& box) {
  constexpr std::array<Point, 5> kAheadLeft{{{-1, -1}, {0, -1}, {0, 0}, {-1, 0}, {-1, -1}}};
  const RunsByRow rows(runs, box);
  std::vector<bool> is_traced(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    if (is_traced[i]) continue;
    const size_t first = outline_.corners.size();
    const Point start{runs[i].x0, runs[i].y};
    Point corner = start;
    unsigned heading = kUp;
    do {
      const auto is_inside = [&](unsigned side) { return rows.At(corner + kAheadLeft[side]) != nullptr ? 1U : 0U; };
      const unsigned turn = TurnAt(is_inside(heading), is_inside(heading + 1));
      if (turn % 2 == 1) outline_.corners.push_back(corner);
      heading = (heading + turn) % 4;
      corner = corner + kStep[heading];
      if (heading == kUp) is_traced[rows.At(corner) - runs.data()] = true;
    } while (corner != start || heading != kUp);
    outline_.rings.push_back({first, outline_.corners.size() - first, i == 0});
  }
}

// Walks from corner to corner with the part on its right, starting as if it had just come up the left edge of
// pixel `start`. Where two of the part's pixels meet at a corner, it crosses from one to the other. So each ring
// bounds one 4-connected piece of the outside, which cannot touch itself without cutting the part in two.
void OutlineTracer::FollowRing(Point start, bool is_shell) {
  const ptrdiff_t stride = stencil_.stride();
  const std::array<ptrdiff_t, 4> cell_step{-stride, 1, stride, -1};
  // From a corner, the pixel ahead on the left. The one ahead on the right is that of the next heading.
  const std::array<ptrdiff_t, 5> ahead_left{-stride - 1, -stride, 0, -1, -stride - 1};
  std::vector<Point>& corners = outline_.corners;
  const size_t first = corners.size();
  size_t count = first;
  uint8_t* const first_cell = stencil_.At(start.x, start.y);
  uint8_t* cell = first_cell;
  Point corner = start;
  unsigned heading = kUp;
  do {
    if (count == corners.size()) corners.resize(count + 64);
    const unsigned left = cell[ahead_left[heading]] & 1U;
    const unsigned right = cell[ahead_left[heading + 1]] & 1U;
    const unsigned turn = TurnAt(left, right);  // No branch could foresee it.
    corners[count] = corner;
    count += turn % 2;
    heading = (heading + turn) % 4;
    corner = corner + kStep[heading];
    cell += cell_step[heading];
    *cell |= heading == kUp ? kLeftEdgeTraced : 0;
  } while (cell != first_cell || heading != kUp);
  corners.resize(count);
  outline_.rings.push_back({first, outline_.corners.size() - first, is_shell});
}

// The slide's edge cuts the last pixels short.
std::optional<Point> CornerFromLevel0(Level0Position position, const Scale& scale) {
  const Size slide = scale.level0;
  const auto [x, y] = position;
  if (!(x >= 0 && y >= 0 && x <= slide.width && y <= slide.height)) return std::nullopt;
  return Point{x == slide.width ? scale.AnalysisSize().width : NearestWhole(x / scale.factor),
               y == slide.height ? scale.AnalysisSize().height : NearestWhole(y / scale.factor)};
}

// In each row, the upright edges bound the runs in pairs.
bool AddShapeWithin(const Outline& outline, Batch& batch) {
  thread_local std::vector<std::pair<int, int>> crossings;  // each as its row and its column
  crossings.clear();
  for (const Outline::Ring& ring : outline.rings) {
    const std::span<const Point> corners = outline.CornersOf(ring);
    if (corners.empty()) return false;
    Point from = corners.back();
    for (const Point to : corners) {
      if (from.x != to.x && from.y != to.y) return false;
      for (int y = std::min(from.y, to.y); y < std::max(from.y, to.y); ++y) crossings.emplace_back(y, to.x);
      from = to;
    }
  }
  std::ranges::sort(crossings);
  const size_t first_run = batch.runs.size();
  for (size_t i = 0; i < crossings.size(); i += 2) {
    const auto [y, x0] = crossings[i];
    const int x1 = crossings[i + 1].second;
    if (batch.runs.size() > first_run && batch.runs.back().y == y && batch.runs.back().x1 == x0) {
      batch.runs.back().x1 = x1;
    } else if (x0 < x1) {
      batch.runs.push_back({y, x0, x1});
    }
  }
  if (batch.runs.size() == first_run) return false;
  batch.AddShapeOfRuns(first_run);
  return true;
}

void AddToRegion(const Outline& outline, const Scale& scale, Region& region) {
  for (const Outline::Ring& ring : outline.rings) {
    if (ring.is_shell) region.polygons.emplace_back();
    Region::Ring& corners = region.polygons.back().emplace_back();
    for (const Point corner : outline.CornersOf(ring)) {
      const auto [x, y] = HundredthsAtLevel0(corner, scale);
      corners.push_back({x / 100.0, y / 100.0});
    }
  }
}

}  // namespace slidemill
