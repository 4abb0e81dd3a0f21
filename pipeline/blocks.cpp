#include "pipeline/blocks.h"

#include "kernels/cpu/mask_logic.h"
#include "pipeline/clumps.h"

namespace slidemill {
namespace {

constexpr int kSideOfCell = 32;  // What is done again is made of such cells.
constexpr int kLeastMargin = 64;
constexpr int kGrowth = 3;

std::vector<Rect> CellsOf(const Grid& grid, const Rect& area) {
  std::vector<Rect> cells;
  const Rect under = grid.CellsUnder(area);
  for (int row = under.y0; row < under.y1; ++row) {
    for (int column = under.x0; column < under.x1; ++column) cells.push_back(grid.Cell(column, row));
  }
  return cells;
}

}  // namespace

bool Blocks::View::IsSureOf(const Rect& area) const {
  return frame.core.Holds(area) && !(affected && affected->AnyIn(area.Moved(-frame.window.origin())));
}

std::vector<Rect> Blocks::BlocksUnder(const Rect& area) const {
  return CellsOf({plan_.scale.AnalysisSize(), {kBlockSide, kBlockSide}}, area);
}

std::vector<int> Blocks::StepsToKeep(const Frame& tile) const {
  const auto has_same_window = [&](const Rect& block) { return plan_.WindowAround(block) == tile.window; };
  return std::ranges::all_of(BlocksUnder(tile.core), has_same_window) ? std::vector<int>() : plan_.clumps;
}

std::vector<Rect> Blocks::AffectedCells(const Frame& tile, const std::vector<Value>& values, const Rect& block) const {
  const std::shared_ptr<const Mask> affected = FindEdgeEffects(plan_, tile, values, plan_.WindowAround(block));
  const Rect area = tile.core.Intersection(block);
  if (!affected || !affected->AnyIn(area.Moved(-tile.window.origin()))) return {};
  const int side = plan_.image != kNoStep ? kImageTileSide : kSideOfCell;
  std::vector<Rect> cells = CellsOf({plan_.scale.AnalysisSize(), {side, side}}, area);
  for (Rect& cell : cells) cell = cell.Intersection(area);
  std::erase_if(cells, [&](const Rect& cell) { return !affected->AnyIn(cell.Moved(-tile.window.origin())); });
  return cells;
}

std::shared_ptr<const Blocks::View> Blocks::Compute(const Rect& core, const Rect& block) const {
  auto view = std::make_shared<View>(View{source_.frame_around(core), std::vector<Value>(plan_.steps.size())});
  std::vector<int> wanted = plan_.Results();
  wanted.insert(wanted.end(), plan_.clumps.begin(), plan_.clumps.end());
  ComputeSteps(
      plan_, wanted, view->frame, [&] { return source_.read(view->frame.window); }, view->values);
  view->affected = FindEdgeEffects(plan_, view->frame, view->values, plan_.WindowAround(block));
  return view;
}

std::shared_ptr<const Blocks::View> Blocks::ViewThatIsSureOf(const Rect& cell, const Rect& block) const {
  const auto kept_if_sure = [&] {
    const std::lock_guard lock(keeping_large_);
    return last_large_ && last_large_->IsSureOf(cell) ? last_large_ : nullptr;
  };
  if (auto kept = kept_if_sure()) return kept;
  int margin = std::max(plan_.max_object_size, kLeastMargin);
  std::shared_ptr<const View> view = Compute(cell.Grown(margin).Intersection(block), block);
  if (view->IsSureOf(cell)) return view;

  const std::lock_guard one_at_a_time(making_large_);
  if (auto kept = kept_if_sure()) return kept;
  while (!view->IsSureOf(cell)) {
    margin *= kGrowth;
    view = nullptr;
    view = Compute(4 * margin > kBlockSide ? block : cell.Grown(margin).Intersection(block), block);
  }
  const std::lock_guard lock(keeping_large_);
  return last_large_ = view;
}

void Blocks::ForEachPart(const Frame& tile, const std::vector<Value>& values,
                         const std::function<void(const TilePart&)>& visit) const {
  std::vector<Rect> done_again;
  for (const Rect& block : BlocksUnder(tile.core)) {
    std::vector<Rect> cells = AffectedCells(tile, values, block);
    done_again.insert(done_again.end(), cells.begin(), cells.end());
    while (!cells.empty()) {
      const std::shared_ptr<const View> view = ViewThatIsSureOf(cells[0], block);
      Mask served(view->frame.window.size());
      const auto sure = std::ranges::stable_partition(cells, [&](const Rect& cell) { return !view->IsSureOf(cell); });
      for (const Rect& cell : sure) served.SetArea(cell.Moved(-view->frame.window.origin()));
      cells.erase(sure.begin(), sure.end());
      visit({view->frame, view->values, &served});
    }
  }
  if (done_again.empty()) return visit({tile, values});
  Mask others(tile.window.size());
  for (const Rect& cell : done_again) others.SetArea(cell.Moved(-tile.window.origin()));
  const Mask rest = cpu::Invert(others);
  visit({tile, values, &rest});
}

void Blocks::ForEachLargeLabel(const Frame& tile, const std::function<void(const TilePart&)>& visit) const {
  for (const Frame& frame : source_.frames_of_large_labels(tile.core)) {
    std::vector<Value> values(plan_.steps.size());
    ComputeSteps(
        plan_, plan_.Results(), frame, [&] { return source_.read(frame.window); }, values);
    visit({frame, values});
  }
}

}  // namespace slidemill
