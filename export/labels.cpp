// labels.tif, drawn from runs one row of TIFF tiles at a time.
#include <map>

#include "core/parallel.h"
#include "export/format.h"
#include "export/tiff_writer.h"
#include "store/folders.h"

namespace slidemill {
namespace {

constexpr int kLabelTileSide = TiffWriter::kTileSide;

class LabelImageWriter {
 public:
  LabelImageWriter(DraftFile& file, const Scale& scale);

  // The run's label is the id that is drawn.
  void Add(const Run& run);
  // No later run will lie above row y.
  void FinishRowsAbove(int y);
  void Finish();

 private:
  void WriteRowOfTiles(int row);

  Grid grid_;
  TiffWriter tiff_;
  std::map<int, std::vector<Run>> waiting_;  // by TIFF tile, cut to it and in its frame
  int rows_written_ = 0;
  std::string empty_tile_;
};

LabelImageWriter::LabelImageWriter(DraftFile& file, const Scale& scale)
    : grid_{scale.AnalysisSize(), {kLabelTileSide, kLabelTileSide}}, tiff_(file), empty_tile_(CompressLabelTile({})) {
  tiff_.BeginImage(
      {grid_.image, TiffWriter::Pixels::kLabels32, scale.level0_mpp ? std::optional(scale.PixelSide()) : std::nullopt});
}

void LabelImageWriter::Add(const Run& run) {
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

void WriteLabels(const ExportSource& source, DraftFile& file) {
  const Schema& schema = source.objects->schema();
  Selection selection = Selection::None(schema);
  selection.shapes = selection.columns[Schema::kId] = true;
  LabelImageWriter image(file, schema.scale);
  source.objects->ForEachBatch(selection, [&image](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      const double id = batch.columns[Schema::kId][row];
      if (!(id >= 1 && id <= UINT32_MAX)) throw SlideError("there are too many objects for a 32-bit label image");
      image.FinishRowsAbove(batch.shapes[row].anchor.y);
      for (const Run& run : batch.RunsOf(row)) image.Add({run.y, run.x0, run.x1, static_cast<uint32_t>(id)});
    }
  });
  image.Finish();
}

}  // namespace

extern const Format kLabelsFormat{.word = "labels", .file_name = std::string(kLabelsName), .write = WriteLabels};

}  // namespace slidemill
