// A slide, and the label image and the regions that the user has given with it. All of it throws SlideError.
#pragma once

#include <mutex>

#include "core/slide_row.h"
#include "input/annotations/region_file.h"
#include "input/channels/channels.h"
#include "input/labels/label_file.h"
#include "input/slide.h"
#include "pipeline/blocks.h"
#include "pipeline/survey/input_versions.h"
#include "pipeline/survey/model_answers.h"
#include "pipeline/survey/survey.h"

namespace slidemill {

// What a worker has for its slides, and how many tiles share that.
struct WorkerMemory {
  MemoryLimit limit;
  int tiles_at_once = 1;
};

struct SlideFiles {
  // `composite` says how the slide shows, if it is read as channels.
  explicit SlideFiles(const SlideInput& input, WorkerMemory room = {},
                      const std::vector<ChannelDisplay>& composite = {});
  explicit SlideFiles(std::unique_ptr<Slide> pixels) : slide(std::move(pixels)) {}

  // The files, the plan and the survey must outlive the frame.
  // Channels that are damaged are noted in `damage`, if the survey skips damage.
  Frame FrameAround(const Rect& core, const Plan& plan, const Survey& survey, Damage* damage = nullptr) const;
  Blocks::Source SourceOfBlocks(const Plan& plan, const Survey& survey) const;
  // The value of a plan's step 0. Damage is left for the tile that holds it to count.
  Rgb ReadColors(const Rect& area, const Plan& plan, const Survey& survey) const;
  // The first input of a step, for any area.
  Value ComputeInput(int step, const Rect& area, const Plan& plan, const Survey& survey) const;
  // The slide and the label image as the survey has found that they must be read. The first answer is kept.
  const Slide& PixelsFor(const Survey& survey) const;
  const LabelFile& LabelsFor(const Survey& survey) const;
  // Where the coordinates in the file of regions begin.
  Point OriginOfRegions() const;

  WorkerMemory memory;
  InputVersions versions;                         // from before the files were opened
  std::shared_ptr<const ChannelSource> channels;  // if the pipeline reads any
  std::unique_ptr<Slide> slide;
  std::shared_ptr<const LabelFile> labels;  // as they are in the file
  std::optional<Scale> imported_scale;      // If the labels are drawn from imported objects, this is their scale.
  std::optional<RegionFile> region_file;    // moved from its own frame to that of level 0
  std::optional<RegionMap> regions;
  mutable ModelAnswers model_answers;

 private:
  std::vector<Frame> FramesOfLargeLabels(const Rect& core, const Plan& plan, const Survey& survey) const;

  mutable std::mutex changing_;
  mutable std::shared_ptr<const LabelFile> changed_labels_;
  mutable std::unique_ptr<Slide> covered_slide_;
};

// The regions are moved from the file's own frame to that of level 0.
RegionFile ReadRegionsOnSlide(const Path& path, const SlideInfo& slide, MemoryLimit memory);
// For a slide that is not open.
inline RegionFile ReadRegionsOnSlide(const Path& path, Size slide, Point bounds_origin, MemoryLimit memory) {
  return ReadRegionsOnSlide(path, {.levels = {{slide}}, .bounds_origin = bounds_origin}, memory);
}
std::string FingerprintOfSlidesRegions(const SlideInput& input);

// All but what the job decides.
Origin OriginOf(const SlideInput& input);

}  // namespace slidemill
