// labels.tif, drawn from runs one row of TIFF tiles at a time.
#pragma once

#include <map>
#include <vector>

#include "core/labels.h"
#include "core/units.h"
#include "results/tiff_writer.h"

namespace slidemill {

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

}  // namespace slidemill
