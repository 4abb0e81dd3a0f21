#include "results/outline.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "kernels/cpu/regions.h"

namespace slidemill {
namespace {

// One run to a row, each sharing an edge with the next: most nuclei.
bool IsStack(std::span<const Run> runs) {
  return std::ranges::adjacent_find(runs, [](const Run& a, const Run& b) {
           return b.y != a.y + 1 || b.x0 >= a.x1 || b.x1 <= a.x0;
         }) == runs.end();
}

constexpr uint8_t kLeftEdgeTraced = 2;  // beside the stencil's own bit

}  // namespace

const Outline& OutlineTracer::Trace(const Object& object) {
  outline_.corners.clear();
  outline_.rings.clear();
  if (IsStack(object.runs)) {
    TraceStack(object.runs);
    return outline_;
  }
  runs_.assign(object.runs.begin(), object.runs.end());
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
  stencil_.Draw(runs, box);
  for (const Run& run : runs) {
    if ((*stencil_.At(run.x0, run.y) & kLeftEdgeTraced) == 0) FollowRing({run.x0, run.y}, &run == runs.data());
  }
}

// Walks from corner to corner with the part on its right, starting as if it had just come up the left edge of
// pixel `start`. Where two of the part's pixels meet at a corner, it crosses from one to the other. So each ring
// bounds one 4-connected piece of the outside, which cannot touch itself without cutting the part in two.
void OutlineTracer::FollowRing(Point start, bool is_shell) {
  enum Heading { kUp, kRight, kDown, kLeft };
  constexpr std::array<Point, 4> kStep{{{0, -1}, {1, 0}, {0, 1}, {-1, 0}}};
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
    const unsigned turn = 3 * left | (right ^ 1);  // in quarters, clockwise. No branch could foresee it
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

}  // namespace slidemill
