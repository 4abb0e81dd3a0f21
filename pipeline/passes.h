// What is done to each slide, in order. A pass begins once all tasks of the one before it have ended.
#pragma once

#include <vector>

#include "pipeline/pipeline.h"

namespace slidemill {

enum class Pass : uint8_t {
  kSurvey,    // One task fixes all that belongs to the slide as a whole, and lists the tasks of the other passes.
  kTiles,     // A task takes one tile from its pixels to a record in the journal.
  kJoin,      // One task joins the tiles' pieces into objects, and makes regions of the objects if they are such.
  kSlide,     // A task runs the steps that see all objects of one set.
  kFormat,    // A task turns one band of rows into text. There are none unless cores would otherwise idle.
  kAssemble,  // A task writes one data file.
  kFinish,    // One task writes the pictures and the summary, or else tells why the slide has failed.
};

struct ListedPass {
  Pass pass;
  int set = 0;  // Each set of objects has tiles of its own, and their join.
};

// The regions are made first, since the other sets need them.
inline std::vector<ListedPass> PassesOf(const Pipeline& pipeline) {
  std::vector<ListedPass> passes{{Pass::kSurvey}};
  for (int i = 0; i < pipeline.Sets(); ++i) {
    const int set = (i + pipeline.set_of_regions.value_or(0)) % pipeline.Sets();
    passes.push_back({Pass::kTiles, set});
    if (pipeline.Set(set).JoinsObjects() || pipeline.Set(set).MakesRegions()) passes.push_back({Pass::kJoin, set});
  }
  passes.insert(passes.end(), {{Pass::kSlide}, {Pass::kFormat}, {Pass::kAssemble}, {Pass::kFinish}});
  return passes;
}

}  // namespace slidemill
