#include "results/label_image.h"

#include "core/parallel.h"
#include "results/bytes.h"

namespace slidemill {
namespace {

constexpr int kLabelTileSide = TiffWriter::kTileSide;

}  // namespace

LabelImageWriter::LabelImageWriter(DraftFile& file, const Scale& scale)
    : grid_{scale.AnalysisSize(), {kLabelTileSide, kLabelTileSide}}, tiff_(file), empty_tile_(CompressLabelTile({})) {
  tiff_.BeginImage(
      {grid_.image, TiffWriter::Pixels::kLabels32, scale.level0_mpp ? std::optional(scale.PixelSide()) : std::nullopt});
}

void LabelImageWriter::Add(const Run& run) {
  if (run.box().Intersection(Rect::Of(grid_.image)) != run.box()) FailOnCorruptRecord();
  const Rect tiles = grid_.CellsUnder(run.box());
  for (int column = tiles.x0; column < tiles.x1; ++column) {
    const Rect tile = grid_.Cell(column, tiles.y0);
    const Rect part = run.box().Intersection(tile).Moved(-tile.origin());
    waiting_[tiles.y0 * grid_.columns() + column].push_back({part.y0, part.x0, part.x1, run.label});
  }
}

void LabelImageWriter::FinishRowsAbove(int y) {
  while (rows_written_ < std::min(y / kLabelTileSide, grid_.rows())) WriteRowOfTiles(rows_written_++);
}

void LabelImageWriter::Finish() {
  FinishRowsAbove(grid_.rows() * kLabelTileSide);
  tiff_.EndImage();
}

void LabelImageWriter::WriteRowOfTiles(int row) {
  const int first_tile = row * grid_.columns();
  std::vector<std::string> compressed(grid_.columns());
  ParallelFor(grid_.columns(), 4, [&](int first, int last) {
    for (int column = first; column < last; ++column) {
      const auto runs = waiting_.find(first_tile + column);
      compressed[column] = runs != waiting_.end() ? CompressLabelTile(runs->second) : empty_tile_;
    }
  });
  for (int column = 0; column < grid_.columns(); ++column) tiff_.WriteTile(first_tile + column, compressed[column]);
  waiting_.erase(waiting_.begin(), waiting_.lower_bound(first_tile + grid_.columns()));
}

}  // namespace slidemill
