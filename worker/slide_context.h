// What the tasks of one slide share on a worker.
#pragma once

#include <deque>

#include "worker/set_context.h"

namespace slidemill {

class SlideContext {
 public:
  // The pipeline must outlive it.
  SlideContext(const SlideInput& input, const SlideFolder& own, const PipelineFile& pipeline, WorkerMemory memory)
      : folder(own) {
    for (const Pipeline& one : pipeline.sets)
      sets.emplace_back(*this, InputOf(one, input), one.set == 0 ? folder : folder.WorkOfSet(one.set), one, memory);
  }

  const SlideFolder folder;
  std::recursive_mutex loading;  // It serves all sets, since each may ask for another's parts.
  std::deque<SetContext> sets;

 private:
  // Only the first set imports. Regions that a further one makes cover the tissue, wherever the user's own lie.
  static SlideInput InputOf(const Pipeline& one, SlideInput input) {
    if (one.set == 0) return input;
    input.labels = input.objects = input.earlier = input.earlier_roi = input.corrections = "";
    if (one.MakesRegions()) input.roi.clear();
    return input;
  }
};

}  // namespace slidemill
