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
  kAssemble,  // A task writes one data file. One more draws the pictures and drafts the summary.
  kFinish,    // One task publishes the summary, or else tells why the slide has failed.
};

struct ListedPass {
  Pass pass;
  int set = 0;  // Each set of objects has tiles of its own, and their join.
};

// The regions are made first, since the other sets need them.
inline std::vector<ListedPass> PassesOf(const PipelineFile& file) {
  std::vector<ListedPass> passes{{Pass::kSurvey}};
  for (size_t i = 0; i < file.sets.size(); ++i) {
    const Pipeline& one = file.sets[(i + file.sets[0].set_of_regions.value_or(0)) % file.sets.size()];
    passes.push_back({Pass::kTiles, one.set});
    if (one.JoinsObjects() || one.MakesRegions()) passes.push_back({Pass::kJoin, one.set});
  }
  passes.insert(passes.end(), {{Pass::kSlide}, {Pass::kFormat}, {Pass::kAssemble}, {Pass::kFinish}});
  return passes;
}

}  // namespace slidemill
