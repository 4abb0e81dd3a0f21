#include "pipeline/survey/blur_map.h"

#include <deque>

namespace slidemill {
namespace {

constexpr int kCoarseStep = 3;
constexpr int kMostCellsAcross = 1024;

// The mean square of the second differences across and down, over so many pixels.
double CurvatureIn(const Gray16& gray, const Rect& block, int step) {
  int64_t sum = 0;
  for (int y = block.y0; y < block.y1; ++y) {
    const uint16_t* row = gray.Row(y);
    const uint16_t* above = gray.Row(y - step);
    const uint16_t* below = gray.Row(y + step);
    int in_row = 0;
    for (int x = block.x0; x < block.x1; ++x) {
      const int across = row[x - step] + row[x + step] - 2 * row[x];
      const int down = above[x] + below[x] - 2 * row[x];
      in_row += across * across + down * down;
    }
    sum += in_row;
  }
  return static_cast<double>(sum) / static_cast<double>(block.size().Area());
}

int RangeIn(const Gray16& gray, const Rect& block) {
  uint16_t least = UINT16_MAX;
  uint16_t most = 0;
  for (int y = block.y0; y < block.y1; ++y) {
    for (int x = block.x0; x < block.x1; ++x) {
      least = std::min(least, gray(x, y));
      most = std::max(most, gray(x, y));
    }
  }
  return most - least;
}

// Blur takes detail of one micron away long before that of three, so their ratio does not depend on the contrast. It
// is 0.06 to 0.6 in sharp tissue, and 0.02 to 0.04 after a Gaussian of 1.5 um, beside what rounding and JPEG add. This
// gives 1 for blurred, -1 for sharp, and 0 for a block that shows nothing, as glass and the inside of a fat cell.
int JudgeBlock(const Gray16& gray, const Rect& block) {
  const double coarse = CurvatureIn(gray, block, kCoarseStep);
  if (coarse < 120 && RangeIn(gray, block) < 40) return 0;
  return CurvatureIn(gray, block, 1) < 0.04 * coarse + 18 ? 1 : -1;
}

// Blue is left out, since stains absorb little of it.
Gray16 SumOfRedAndGreen(const Rgb& image) {
  Gray16 sum(image.size());
  for (int y = 0; y < sum.height(); ++y) {
    std::transform(image.channels[0].Row(y), image.channels[0].Row(y) + sum.width(), image.channels[1].Row(y),
                   sum.Row(y), std::plus());
  }
  return sum;
}

// Spreads the signs of the votes outwards, one step at a time. Returns false if there are none.
bool SpreadVerdicts(const Plane<int16_t>& votes, Plane<int8_t>& verdicts) {
  std::deque<Point> front;
  for (int y = 0; y < votes.height(); ++y) {
    for (int x = 0; x < votes.width(); ++x) {
      verdicts(x, y) = static_cast<int8_t>(std::clamp<int>(votes(x, y), -1, 1));
      if (votes(x, y) != 0) front.push_back({x, y});
    }
  }
  const bool has_any = !front.empty();
  for (; !front.empty(); front.pop_front()) {
    const Point from = front.front();
    for (const Point step : {Point{1, 0}, {-1, 0}, {0, 1}, {0, -1}}) {
      const Point to = from + step;
      if (!Rect::Of(votes.size()).Contains(to) || verdicts(to.x, to.y) != 0) continue;
      verdicts(to.x, to.y) = verdicts(from.x, from.y);
      front.push_back(to);
    }
  }
  return has_any;
}

}  // namespace

// Smaller blocks are less sure, but a small field would have too few of the usual ones.
BlurMap::BlurMap(Size slide)
    : block_(std::clamp(slide.Longest() / 16, 5, 16)),
      cell_(RoundUp(CeilDiv(slide.Longest(), kMostCellsAcross), block_)),
      votes_(slide.ReducedBy(cell_), 0) {}

// The blocks lie on a grid that is fixed to the slide.
void BlurMap::Add(const Rgb& patch, Point at) {
  const Gray16 gray = SumOfRedAndGreen(patch);
  const Rect inner = Rect::At(at, gray.size()).Grown(-kCoarseStep);
  if (inner.empty()) return;
  const Grid blocks{{inner.x1, inner.y1}, {block_, block_}};
  const Rect cells = blocks.CellsUnder(inner);
  for (int row = cells.y0; row < cells.y1; ++row) {
    for (int column = cells.x0; column < cells.x1; ++column) {
      const Rect block = blocks.Cell(column, row).Intersection(inner);
      if (2 * block.size().Area() < int64_t{block_} * block_) continue;
      const int vote = JudgeBlock(gray, block.Moved(-at));
      const std::lock_guard lock(mutex_);
      int16_t& votes = votes_(block.x0 / cell_, block.y0 / cell_);
      votes = static_cast<int16_t>(votes + vote);
    }
  }
}

// The majority of 3 x 3 cells decides, so that one smooth nucleus makes no hole.
std::optional<TissueMask> BlurMap::Blurred() const {
  Plane<int8_t> verdicts(votes_.size());
  if (!SpreadVerdicts(votes_, verdicts)) return std::nullopt;
  TissueMask blurred{Mask(votes_.size()), 1.0 * cell_, 1.0 * cell_};
  for (int y = 0; y < votes_.height(); ++y) {
    for (int x = 0; x < votes_.width(); ++x) {
      int balance = 0;
      for (const int dy : {-1, 0, 1}) {
        const int8_t* row = verdicts.ClampedRow(y + dy);
        balance += row[std::max(x - 1, 0)] + row[x] + row[std::min(x + 1, votes_.width() - 1)];
      }
      if (balance > 0) blurred.cells.Set(x, y);
    }
  }
  return blurred;
}

}  // namespace slidemill
