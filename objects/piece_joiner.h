// Joins the pieces that tiles have of objects of any size. It holds one row of tiles, and the objects that go on below.
#pragma once

#include "core/labels.h"
#include "kernels/cpu/histogram.h"

namespace slidemill {

// A piece of an object, or all of it, in the analysis image.
struct Piece {
  std::vector<Run> runs;                  // The runs are in raster order, and as long as they can be.
  std::vector<cpu::ValueCounts> samples;  // by the step that measures it
  uint32_t class_index = 0;
};

struct TilePieces {
  Rect core;
  std::vector<Piece> pieces;
  std::vector<Run> links;  // as in Objects
};

class PieceJoiner {
 public:
  // Takes the next row of tiles, and gives the objects that end in it, in the order of their anchors.
  std::vector<Piece> JoinRow(std::vector<TilePieces> tiles);

 private:
  std::vector<Piece> unfinished_;  // The pieces' runs and samples are in no order yet.
  std::vector<Run> links_;         // from those into the next row
};

}  // namespace slidemill
