// A pipeline file as a checked graph. It knows no slide yet, so its sizes still carry their units.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/channel_display.h"
#include "core/pipeline_source.h"
#include "core/slide_row.h"
#include "core/units.h"
#include "ops/operation.h"

namespace slidemill {

// `argument` is a file's path or a built-in pipeline's name. Throws UsageError.
PipelineSource FindPipeline(const std::string& argument);

// A value and where it was written, such as "nuclei.yaml:12" or "--set mask.radius=2um".
template <class T>
struct Located {
  T value;
  std::string place;
};

using Setting = std::variant<Quantity, std::string, std::vector<double>, Attachment, Rules, std::vector<Quantity>>;

// What a step may say about where it runs. No result depends on it.
struct Placement {
  std::string device;  // cpu, opencl or cuda; empty for any
  std::optional<double> speedup;
};

inline constexpr int kNoStep = -1;

struct Pipeline {
  struct Step {
    const Operation* operation = nullptr;
    std::string name;  // its `out`, if it has one
    std::string place;
    std::map<std::string, Located<Setting>> settings;  // with the defaults filled in
    std::vector<int> inputs;                           // indices of earlier steps
    Type type;
    int stage = 0;
    Placement placement;
    int subset = kNoStep;  // for a step of the slide pass: the filter among those whose objects it sees, if any

    bool MakesEmbedding() const;
    bool ReadsChannels() const;
  };

  static constexpr int kSmallestTile = 16;
  static constexpr int kLargestTile = 16384;

  std::string name;
  std::optional<double> resolution;  // microns per analysis pixel
  bool resamples_exactly = false;    // or else reduces by the nearest whole factor
  int tile_size = 4096;
  Located<Quantity> max_object_size{{96, Unit::kPixels}};
  bool find_tissue = true;
  bool exclude_marks = true;
  bool exclude_blur = false;
  PlaneChoice planes;
  std::vector<ChannelDisplay> composite;  // If it is empty, pictures show the usual channels.

  std::vector<std::string> stages;  // none, if the slide itself is the output
  std::vector<Step> steps;          // those of a tile; step 0 has no operation: it is the slide
  std::vector<Step> slide_steps;    // those of the slide pass, which come after them
  int objects = kNoStep;            // the step whose labels are reported
  int image = kNoStep;              // the step whose image is written
  int labels = kNoStep;             // the step that imports the user's labels or objects, if any step reads those
  int reported_subset = kNoStep;    // the filter among the slide steps whose objects are reported, if not all are
  std::vector<std::string> warnings;

  int StageTasksPerTile() const { return steps.back().stage + 1; }
  bool NeedsScale() const;
  // Whether the objects that it reports are the imported ones, or some of them.
  bool ReportsImport() const { return labels != kNoStep && objects == labels; }
  // Whether it does anything but report and study those.
  bool NeedsPixels() const { return !ReportsImport() || steps.size() > 2 || image != kNoStep; }
  bool LooksAtRegions() const;
  bool ReadsChannels() const;
  // Whether its results depend on the slide as a picture, which for channels is their composite.
  bool ReadsColors() const;
  // The name that the first step to take one channel gives.
  std::optional<std::string> LeadingChannel() const;
  // The one that its steps separate, as slides.csv names it. It is empty if they do not tell.
  std::string ExpectedStain() const;
  // Whether its objects are patches with an embedding.
  bool Embeds() const;
  std::vector<std::shared_ptr<UserModel>> UsersModels() const;
  // What messages and columns call a step: its name, or else its operation's.
  std::string NameOf(int step) const;
};

// Throws UsageError, with the place and the remedy.
Pipeline LoadPipeline(const PipelineSource& source);

// The pipeline as JSON, which is also a pipeline file, with all defaults and overrides written out. It leaves out
// the tile size and the placements, so two pipelines with one description give the same bytes. A file that a step
// names stands there as a hash of its contents.
std::string DescribeAsJson(const Pipeline& pipeline);
// A hash of that, of the versions of its operations, and of the built-in files that it names. It is stored with
// results, so a key that is added later may show only where it is not its default.
std::string FingerprintOf(const Pipeline& pipeline);

}  // namespace slidemill
