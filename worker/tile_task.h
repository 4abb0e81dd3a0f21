// One tile of one set of objects, from its frame to its records. All of it throws the errors of core/error.h.
#pragma once

#include "input/seams.h"
#include "transport/messages.h"
#include "worker/resource_manager/tile_values.h"
#include "worker/slide_context.h"

namespace slidemill {

// A set of objects that gets a record of the tile, and the job that it belongs to.
struct TileTarget {
  std::shared_ptr<SetContext> set;
  const Job* job;
  int first_cost;  // as in TileWork
};

// Each target is a branch of the work. Those after the first are further sets, or values of a sweep, and take over what
// they share with it. The seams and the jobs must outlive the work.
TileWork PlanTile(int tile, std::vector<TileTarget> targets, Seams& seams);

}  // namespace slidemill
