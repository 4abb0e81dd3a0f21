#include "input/level_gaps.h"

#include <cmath>

#include "kernels/cpu/resample.h"

namespace slidemill {
namespace {

// The pixel of an image of another size in which this one's centre lies.
Point PixelUnder(Point pixel, Size from, Size to) {
  const auto along = [](int64_t position, int64_t from_side, int64_t to_side) {
    return static_cast<int>((2 * position + 1) * to_side / (2 * from_side));
  };
  return {along(pixel.x, from.width, to.width), along(pixel.y, from.height, to.height)};
}

Rect AreaUnder(const Rect& area, Size from, Size to) {
  const Point first = PixelUnder(area.origin(), from, to);
  const Point last = PixelUnder({area.x1 - 1, area.y1 - 1}, from, to);
  return {first.x, first.y, last.x + 1, last.y + 1};
}

}  // namespace

void LevelGaps::AddLevel(const Grid& grid, const std::vector<Rect>& missing) {
  Level level{grid, std::vector<State>(grid.count(), State::kStored)};
  for (const Rect& cell : missing) level.states[level.IndexAt(cell.origin())] = State::kEmpty;
  if (!levels_.empty() && (!missing.empty() || HidesPixels())) {
    const Level& below = levels_.back();
    for (int i = 0; i < below.grid.count(); ++i) {
      if (below.states[i] == State::kEmpty) continue;
      const Rect over = grid.CellsUnder(AreaUnder(below.grid.Cell(i), below.grid.image, grid.image));
      for (int row = over.y0; row < over.y1; ++row) {
        for (State& state : std::span(level.states).subspan(row * grid.columns() + over.x0, over.width())) {
          if (state == State::kEmpty || below.states[i] == State::kRedrawn) state = State::kRedrawn;
        }
      }
    }
  }
  levels_.push_back(std::move(level));
}

// A tile that is redrawn passes that on to the top.
bool LevelGaps::HidesPixels() const { return std::ranges::count(levels_.back().states, State::kRedrawn) > 0; }

// The level below is reduced by the nearest whole factor, and any rest is made up by the nearest pixel.
void RedrawFromBelow(const Slide& slide, int level, const Rect& area, Rgb& out) {
  const Size size = slide.info().levels[level].size;
  const Size below = slide.info().levels[level - 1].size;
  const int factor =
      std::clamp<int>(static_cast<int>(std::lround(1.0 * below.width / size.width)), 1, cpu::kLargestReduction);
  const Size reduced = below.ReducedBy(factor);
  const Rect source = AreaUnder(area, size, reduced);
  const Rgb pixels = ReadReduced(slide, level - 1, factor, source, nullptr);
  for (int y = 0; y < area.height(); ++y) {
    for (int x = 0; x < area.width(); ++x) {
      const Point from = PixelUnder(area.origin() + Point{x, y}, size, reduced) + -source.origin();
      out.Set(x, y, pixels.At(from.x, from.y));
    }
  }
}

}  // namespace slidemill
