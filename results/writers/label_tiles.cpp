#include "results/writers/label_tiles.h"

#include <map>

#include "core/error.h"

namespace slidemill {

void ForEachRowOfLabelTiles(const ObjectSource& objects, int step, const Grid& grid, const VisitLabelTiles& visit) {
  std::map<int, std::vector<std::vector<Run>>> waiting;
  const auto tiles_of = [&](int row) -> std::vector<std::vector<Run>>& {
    return waiting.try_emplace(row, grid.columns()).first->second;
  };
  int next_row = 0;
  const auto finish_rows_above = [&](int end) {
    for (; next_row < std::min(end, grid.rows()); waiting.erase(next_row++)) visit(next_row, tiles_of(next_row));
  };
  const auto add = [&](const Run& run, uint32_t id) {
    const Rect kept{CeilDiv(run.x0, step), run.y / step, CeilDiv(run.x1, step), run.y / step + 1};
    if (run.y % step != 0 || kept.empty()) return;
    const Rect cells = grid.CellsUnder(kept);
    for (int column = cells.x0; column < cells.x1; ++column) {
      const Rect tile = grid.Cell(column, cells.y0);
      const Rect part = kept.Intersection(tile).Moved(-tile.origin());
      tiles_of(cells.y0).at(column).push_back({part.y0, part.x0, part.x1, id});
    }
  };

  Selection selection = Selection::None(objects.schema());
  selection.shapes = selection.columns[Schema::kId] = true;
  objects.ForEachBatch(selection, [&](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      const double id = batch.columns[Schema::kId][row];
      if (!(id >= 1 && id <= UINT32_MAX)) throw SlideError("there are too many objects for a 32-bit label image");
      finish_rows_above(batch.shapes[row].anchor.y / step / grid.cell.height);
      for (const Run& run : batch.RunsOf(row)) add(run, static_cast<uint32_t>(id));
    }
  });
  finish_rows_above(grid.rows());
}

}  // namespace slidemill
