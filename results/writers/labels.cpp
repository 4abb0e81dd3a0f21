// labels.tif
#include "core/parallel.h"
#include "results/folders.h"
#include "results/writers/format.h"
#include "results/writers/label_tiles.h"
#include "results/writers/tiff_writer.h"

namespace slidemill {
namespace {

void WriteLabels(const ExportSource& source, DraftFile& file) {
  const Scale& scale = source.objects->schema().scale;
  const Grid grid{scale.AnalysisSize(), {TiffWriter::kTileSide, TiffWriter::kTileSide}};
  const std::string empty_tile = CompressLabelTile({});
  TiffWriter tiff(file);
  tiff.BeginImage(
      {grid.image, TiffWriter::Pixels::kLabels32, scale.level0_mpp ? std::optional(scale.PixelSide()) : std::nullopt});
  ForEachRowOfLabelTiles(*source.objects, 1, grid, [&](int row, const std::vector<std::vector<Run>>& tiles) {
    std::vector<std::string> compressed(tiles.size());
    ParallelFor(grid.columns(), 4, [&](int first, int last) {
      for (int column = first; column < last; ++column)
        compressed[column] = tiles[column].empty() ? empty_tile : CompressLabelTile(tiles[column]);
    });
    for (int column = 0; column < grid.columns(); ++column)
      tiff.WriteTile(row * grid.columns() + column, compressed[column]);
  });
  tiff.EndImage();
}

}  // namespace

extern const Format kLabelsFormat{.word = "labels", .file_name = std::string(kLabelsName), .write = WriteLabels};

}  // namespace slidemill
