#include "pipeline/survey/sampling.h"

namespace slidemill {

std::vector<Rect> CellsWithTissue(const TissueMask& solid, const Grid& grid) {
  std::vector<Rect> cells;
  for (int cell = 0; cell < grid.count(); ++cell) {
    if (solid.Touches(grid.Cell(cell))) cells.push_back(grid.Cell(cell));
  }
  return cells;
}

std::vector<Rect> Sample(const std::vector<Rect>& candidates, size_t wanted) {
  if (candidates.size() <= wanted) return candidates;
  std::vector<Rect> chosen;
  for (size_t i = 0; i < wanted; ++i) {
    const size_t first = i * candidates.size() / wanted;
    const size_t count = (i + 1) * candidates.size() / wanted - first;
    chosen.push_back(candidates[first + (i * 40503 % 65536) * count / 65536]);
  }
  return chosen;
}

}  // namespace slidemill
