// What is done to each slide, in order. A pass begins once all tasks of the one before it have ended.
#pragma once

#include <vector>

#include "pipeline/pipeline.h"

namespace slidemill {

enum class Pass : uint8_t {
  kSurvey,    // One task fixes all that belongs to the slide as a whole, and lists the tasks of the other passes.
  kTiles,     // A task takes one tile from its pixels to a record in the journal.
  kSlide,     // One task runs the steps that see all objects.
  kFormat,    // A task turns one band of rows into text. There are none unless cores would otherwise idle.
  kAssemble,  // A task writes one data file.
  kFinish,    // One task writes the pictures and the summary, or else tells why the slide has failed.
};

inline std::vector<Pass> PassesOf(const Pipeline& pipeline) {
  std::vector<Pass> passes{Pass::kSurvey, Pass::kTiles};
  if (!pipeline.slide_steps.empty() || pipeline.ReportsImport()) passes.push_back(Pass::kSlide);
  if (pipeline.objects != kNoStep) passes.push_back(Pass::kFormat);
  passes.insert(passes.end(), {Pass::kAssemble, Pass::kFinish});
  return passes;
}

}  // namespace slidemill
