// One tile of one set of objects, from its frame to its records. All of it throws the errors of core/error.h.
#pragma once

#include "input/seams.h"
#include "transport/messages.h"
#include "worker/resource_manager/tile_values.h"
#include "worker/slide_context.h"

namespace slidemill {

// A set of objects that gets a record of the tile, and the job that it belongs to.
struct TileTarget {
  std::shared_ptr<SlideContext> set;
  const Job* job;
};

// The first target's steps go to the scheduler. The others are values of a sweep, with the same tiles. They take over
// what they share with it, and compute the rest while the tile is recorded. The seams and the jobs must outlive the
// work.
TileWork PlanTile(int tile, std::vector<TileTarget> targets, Seams& seams);

}  // namespace slidemill
