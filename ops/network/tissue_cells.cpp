#include "ops/network/tissue_cells.h"

#include <functional>
#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"

namespace slidemill {
namespace {

constexpr int kSideOfTissueCell = 128;
constexpr int64_t kPixelsToStart = 400'000;  // what it costs to begin an area

Rect InsideRim(const Frame& frame, int reach) {
  const Rect& window = frame.window;
  const Size slide = frame.scale.AnalysisSize();
  const int x0 = std::min(window.x0 > 0 ? reach : 0, window.width());
  const int y0 = std::min(window.y0 > 0 ? reach : 0, window.height());
  return {x0, y0, std::max(x0, window.width() - (window.x1 < slide.width ? reach : 0)),
          std::max(y0, window.height() - (window.y1 < slide.height ? reach : 0))};
}

}  // namespace

TissueCells::TissueCells(const Frame& frame, int reach)
    : window_(frame.window.size()),
      reach_(reach),
      inside_rim_(InsideRim(frame, reach)),
      grid_(frame.OutToGrid(0, kSideOfTissueCell)),
      is_near_tissue_(grid_.size().ReducedBy(kSideOfTissueCell)) {
  const Grid cells{grid_.size(), {kSideOfTissueCell, kSideOfTissueCell}};
  for (int i = 0; i < cells.count(); ++i) {
    const Rect near = cells.Cell(i).Moved(grid_.origin() + frame.window.origin()).Grown(frame.glass_margin);
    if (AreaOf(Rect::At({i % cells.columns(), i / cells.columns()}, {1, 1})).empty()) continue;
    if (frame.tissue == nullptr || frame.tissue->Touches(near.Intersection(Rect::Of(frame.scale.AnalysisSize()))))
      is_near_tissue_.Set(i % cells.columns(), i / cells.columns());
  }
}

Rect TissueCells::AreaOf(const Rect& cells) const {
  return cells.Scaled(kSideOfTissueCell).Moved(grid_.origin()).Intersection(inside_rim_);
}

std::vector<Rect> TissueCells::UnwantedAreas() const {
  const auto [x0, y0, x1, y1] = inside_rim_;
  const auto [width, height] = window_;
  std::vector<Rect> areas{{0, 0, width, y0}, {0, y0, x0, y1}, {x1, y0, width, y1}, {0, y1, width, height}};
  for (const Run& run : cpu::FindRuns(cpu::Invert(is_near_tissue_))) areas.push_back(AreaOf(run.box()));
  std::erase_if(areas, std::mem_fn(&Rect::empty));
  return areas;
}

Rect TissueCells::BoundsWithin(const Rect& cells) const {
  Rect bounds = cells;
  while (!bounds.empty() && !is_near_tissue_.AnyIn({bounds.x0, bounds.y0, bounds.x1, bounds.y0 + 1})) ++bounds.y0;
  while (!bounds.empty() && !is_near_tissue_.AnyIn({bounds.x0, bounds.y1 - 1, bounds.x1, bounds.y1})) --bounds.y1;
  while (!bounds.empty() && !is_near_tissue_.AnyIn({bounds.x0, bounds.y0, bounds.x0 + 1, bounds.y1})) ++bounds.x0;
  while (!bounds.empty() && !is_near_tissue_.AnyIn({bounds.x1 - 1, bounds.y0, bounds.x1, bounds.y1})) --bounds.x1;
  return bounds;
}

// An area is cut in two wherever that saves most, for as long as any cut saves work.
void TissueCells::Cover(const Rect& cells, std::vector<Rect>& areas) const {
  const auto cost_of = [&](const Rect& part) {
    const Rect bounds = BoundsWithin(part);
    return bounds.empty() ? 0 : kPixelsToStart + AreaOf(bounds).Grown(reach_).size().Area();
  };
  const Rect whole = BoundsWithin(cells);
  if (whole.empty()) return;
  int64_t least = cost_of(whole);
  std::vector<Rect> best;
  const auto try_cut = [&](const Rect& one, const Rect& other) {
    if (const int64_t cost = cost_of(one) + cost_of(other); cost < least) {
      least = cost;
      best = {one, other};
    }
  };
  for (int x = whole.x0 + 1; x < whole.x1; ++x)
    try_cut({whole.x0, whole.y0, x, whole.y1}, {x, whole.y0, whole.x1, whole.y1});
  for (int y = whole.y0 + 1; y < whole.y1; ++y)
    try_cut({whole.x0, whole.y0, whole.x1, y}, {whole.x0, y, whole.x1, whole.y1});
  if (best.empty()) areas.push_back(AreaOf(whole));
  for (const Rect& part : best) Cover(part, areas);
}

std::vector<Rect> TissueCells::Cover() const {
  std::vector<Rect> areas;
  Cover(Rect::Of(is_near_tissue_.size()), areas);
  return areas;
}

}  // namespace slidemill
