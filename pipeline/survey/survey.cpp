#include "pipeline/survey/survey.h"

namespace slidemill {

std::vector<int> Survey::TilesWithTissue() const {
  const Grid grid = Tiling();
  std::vector<int> tiles;
  for (int tile = 0; tile < grid.count(); ++tile) {
    if ((!cores || cores->contains(tile)) && tissue.Touches(CoreOf(tile))) tiles.push_back(tile);
  }
  return tiles;
}

std::vector<int> Survey::RowsWithTissue() const {
  const int columns = Tiling().columns();
  std::vector<int> rows;
  for (const int tile : TilesWithTissue()) {
    if (rows.empty() || rows.back() != tile / columns) rows.push_back(tile / columns);
  }
  return rows;
}

}  // namespace slidemill
