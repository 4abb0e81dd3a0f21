// A pipeline fitted to one slide: sizes in analysis pixels, the halo, and what each step waits for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/pipeline.h"

namespace slidemill {

struct Plan {
  struct Step {
    const Operation* operation = nullptr;  // none for step 0, which is the slide
    std::string name;
    Signature signature;
    Type type;
    int stage = 0;
    std::vector<int> inputs;
    bool under_objects = false;  // its result is read only under the tile's objects, so it waits for them

    // The steps whose results it reads.
    std::vector<int> needs;
    Placement placement;
    std::string place;     // for messages
    int subset = kNoStep;  // as in Pipeline::Step
    std::optional<SetLink> other;
    size_t first_column = 0;                // for a step of features, among the plan's
    const Operation* for_joined = nullptr;  // the step's own operation, if another stands in for it in the tiles

    const Operation& Declared() const { return for_joined != nullptr ? *for_joined : *operation; }
    Spread SpreadOfChanges() const;
  };

  static constexpr int kLargestHalo = 2048;

  Scale scale;
  int max_object_size = 0;
  int halo = 0;
  std::vector<std::string> channels;  // the slide's, if the pipeline reads any
  bool reads_colors = true;           // If not, step 0 has no pixels.
  std::vector<Step> steps;            // of a tile; each needs only earlier ones
  std::vector<Step> slide_steps;
  int reported_subset = kNoStep;
  std::string objects_name;  // as the pipeline calls them
  int labels = kNoStep;      // the step that imports them
  int image = kNoStep;
  int objects = kNoStep;        // the step that gives the tile's own objects
  int added_steps = 1;          // how many steps the planner inserts
  std::vector<int> features;    // the steps that measure them
  std::vector<Column> columns;  // of those steps, in order
  std::vector<int>
      clumps;  // The steps that tell whether a window has cut a clump. There are none if no step minds that.
  int area_mask = kNoStep;
  int compartments = kNoStep;  // the mask that parts the tissue for the column `compartment`

  // The next three are for objects of any size, of which the step `objects` gives only the tile's pieces.
  bool joins = false;
  double least_area = 0;
  double most_area = std::numeric_limits<double>::infinity();

  // Whether the objects are the imported labels as they are, so that the large ones get rows too.
  bool ReportsImportedLabels() const { return labels != kNoStep && objects == labels + 1; }
  // Whether steps find the objects, which are then neither imported ones nor the patches of an embedding.
  bool FindsObjects() const { return objects != kNoStep && !ReportsImportedLabels() && added_steps == 1; }
  // Where a step of the pipeline stands among these, since the plan adds its own after the reported labels.
  int PlaceOf(int step) const { return objects != kNoStep && step >= objects ? step + added_steps : step; }
  // The steps that a record is made from. An image is compared with the slide.
  std::vector<int> Results() const;
  // The margin is coarse, so that the values of a sweep mostly have the same.
  int GlassMargin() const { return RoundUp(halo, 128); }
  Rect WindowAround(const Rect& core) const { return core.Grown(halo).Intersection(Rect::Of(scale.AnalysisSize())); }
  // `tissue` must outlive the frame.
  Frame FrameAround(const Rect& core, const TissueMask& tissue) const;
  // `values` has a place for each step, and holds those that `step` needs.
  Call CallOf(int step, const Frame& frame, const std::vector<Value>& values) const;
  // A bound on the memory that a tile of this size takes, on all but pathological images.
  int64_t BytesPerTile(int tile_size) const;
};

// Throws UsageError if a size is out of range at this scale, and SlideError if a channel is missing.
Plan MakePlan(const Pipeline& pipeline, const Scale& scale, std::vector<std::string> channels = {});

// Runs every step on the CPU and keeps all results. Each is whole, also where a run computes it only under the objects.
std::vector<Value> ComputeEveryStep(const Plan& plan, const Frame& frame, Rgb slide);

// Computes on the CPU those of the wanted steps that `values` lacks, and frees all else once it has served. `read`
// gives the slide.
void ComputeSteps(const Plan& plan, const std::vector<int>& wanted, const Frame& frame,
                  const std::function<Rgb()>& read, std::vector<Value>& values);

// A tile of a pipeline that makes an image consists of whole tiles of image.tif.
inline constexpr int kImageTileSide = 256;
inline int RoundToImageTiles(int tile_size) {
  return std::max(1, (tile_size + kImageTileSide / 2) / kImageTileSide) * kImageTileSide;
}

// Takes a slide to the pipeline's resolution, or as close as a whole factor can. Throws SlideError.
Scale ChooseScale(const Pipeline& pipeline, Size level0, std::optional<double> level0_mpp);

// A typical slide's scale, for checking a pipeline before any slide is open.
Scale NominalScale(const Pipeline& pipeline);

// The plans of all sets, for such a slide.
std::vector<Plan> NominalPlans(const PipelineFile& file);
// The most memory that a tile of any set needs.
int64_t BytesPerTile(std::span<const Plan> plans, int tile_size);

// The next two serve the loader too, and throw UsageError with the step's place.
Signature Bind(const Pipeline& pipeline, const Pipeline::Step& step, const Scale& scale);
Type OutputType(const Pipeline::Step& step, const Signature& signature);

}  // namespace slidemill
