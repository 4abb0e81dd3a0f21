// A slide, and the label image and the regions that the user has given with it. All of it throws SlideError.
#pragma once

#include "pipeline/plan.h"
#include "results/slide_row.h"
#include "results/survey.h"
#include "slide/label_file.h"
#include "slide/region_file.h"
#include "slide/slide.h"
#include "worker/input_versions.h"

namespace slidemill {

// What a worker has for its slides, and how many tiles share that.
struct WorkerMemory {
  MemoryLimit limit;
  int tiles_at_once = 1;
};

struct SlideFiles {
  explicit SlideFiles(const SlideInput& input, WorkerMemory room = {});

  // This and the survey must outlive the frame.
  Frame FrameAround(const Rect& core, const Plan& plan, const Survey& survey) const;

  WorkerMemory memory;
  InputVersions versions;  // from before the files were opened
  std::unique_ptr<Slide> slide;
  std::unique_ptr<LabelFile> labels;
  std::optional<RegionFile> region_file;  // moved from QuPath's frame to that of level 0
  std::optional<RegionMap> regions;
};

// All but what the job decides.
Origin OriginOf(const SlideInput& input);

}  // namespace slidemill
