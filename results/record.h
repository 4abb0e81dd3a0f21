// Turns a tile's objects into its record. The text is made here, on the workers, so that assembly only merges.
#pragma once

#include "pipeline/plan.h"
#include "results/journal.h"
#include "results/survey.h"
#include "results/tally.h"

namespace slidemill {

// The first line of objects.csv.
std::string TableHeader(const Plan& plan, const Survey& survey);

// A run in the section for labels.tif, relative to its object's anchor.
struct PackedRun {
  int16_t dy;
  int16_t dx;
  int16_t length;
};

// `values` holds the plan's results, and `so_far` the tile's damage and its steps' counts.
TileRecord MakeRecord(int tile, const Plan& plan, const Survey& survey, const Frame& frame,
                      const std::vector<Value>& values, const Tally& so_far);

}  // namespace slidemill
