// Turns a tile's results into its record, and the tiles' pieces into the records of joined objects.
#pragma once

#include "core/memory_limit.h"
#include "results/journal/records.h"
#include "results/journal/tile_objects.h"

namespace slidemill {

// A recorder is given the tile's parts one by one. All that it is made with must outlive it.
class TileRecorder {
 public:
  // `so_far` has the tile's damage and its steps' counts.
  TileRecorder(int tile, const Plan& plan, const Survey& survey, const BatchMaker& batches, const Frame& frame,
               const Totals& so_far);

  // The caller adds the image to this.
  TileRecord& record() { return record_; }

  void Add(const TilePart& part);
  void AddLargeLabel(const TilePart& part) { objects_.push_back(batches_.Make(part)); }
  // The studied area is needed only if the plan counts a mask.
  TileRecord Finish(const StudiedArea* studied) &&;

 private:
  void AddRuns(int step, const TilePart& part, std::vector<Run>& runs) const;

  const Plan& plan_;
  const Survey& survey_;
  const BatchMaker& batches_;
  const Frame& frame_;
  TileRecord record_;
  Totals totals_;
  std::vector<TileObjects> objects_;
  std::vector<Run> area_runs_;
  std::vector<Run> epithelium_;
};

// Gives one record for each row of tiles, with the objects that end there. Throws SlideError.
void RecordJoinedObjects(const Records& records, const Plan& plan, const BatchMaker& batches, const RegionMap* regions,
                         MemoryLimit memory, const std::function<void(const TileRecord&)>& visit);

}  // namespace slidemill
