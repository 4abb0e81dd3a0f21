// Gathers the objects of tiles without a journal, as for an array of pixels or a preview.
#pragma once

#include "pipeline/survey/slide_files.h"
#include "results/journal/tile_objects.h"

namespace slidemill {

class TilesInMemory {
 public:
  // All four must outlive it.
  TilesInMemory(const SlideFiles& files, const Plan& plan, const Survey& survey, const BatchMaker& batches)
      : files_(files), plan_(plan), batches_(batches), blocks_(plan, files.SourceOfBlocks(plan, survey)) {}

  std::vector<int> StepsToKeep(const Frame& frame) const { return blocks_.StepsToKeep(frame); }
  // Tiles come in raster order. `values` holds the plan's results, and those steps.
  void Add(const Frame& frame, const std::vector<Value>& values);
  // The objects are in order, rounded and numbered.
  Batch Join() &&;

 private:
  void JoinRow();

  const SlideFiles& files_;
  const Plan& plan_;
  const BatchMaker& batches_;
  Blocks blocks_;
  std::vector<TileObjects> parts_;
  std::vector<TilePieces> row_;
  PieceJoiner joiner_;
};

}  // namespace slidemill
