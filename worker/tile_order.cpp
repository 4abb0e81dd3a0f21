#include "worker/tile_order.h"

#include <algorithm>
#include <numeric>

namespace slidemill {
namespace {

// A tile's work is taken to follow its tissue, which a few samples tell well enough. A full tile weighs 1.
double WeightOf(int tile, const Survey& survey) {
  constexpr int kSamplesAcross = 8;
  const Rect core = survey.CoreOf(tile);
  const Grid samples{core.size(), core.size().ReducedBy(kSamplesAcross)};
  int64_t tissue = 0;
  for (int i = 0; i < samples.count(); ++i) {
    const Rect cell = samples.Cell(i);
    const Point centre{core.x0 + std::midpoint(cell.x0, cell.x1), core.y0 + std::midpoint(cell.y0, cell.y1)};
    if (survey.tissue.Contains(centre)) tissue += cell.size().Area();
  }
  return static_cast<double>(tissue) / static_cast<double>(survey.Tiling().Cell(0).size().Area());
}

}  // namespace

// When one slot takes the last full tile, each other may lack that much work. So a tile's weight is kept back for each.
TaskList OrderTiles(std::vector<int> tiles, const Survey& survey, int slots) {
  constexpr double kHeaviestLoose = 0.75;
  if (slots < 2) return {std::move(tiles)};
  std::vector<std::pair<double, int>> by_weight;
  for (const int tile : tiles) by_weight.emplace_back(WeightOf(tile, survey), tile);
  std::ranges::sort(by_weight);
  int loose = 0;
  for (double kept = 0; loose < std::ssize(tiles) && kept < slots && by_weight[loose].first <= kHeaviestLoose; ++loose)
    kept += by_weight[loose].first;
  std::ranges::transform(by_weight, tiles.rbegin(), &std::pair<double, int>::second);
  std::sort(tiles.begin(), tiles.end() - loose);
  return {std::move(tiles), loose};
}

}  // namespace slidemill
