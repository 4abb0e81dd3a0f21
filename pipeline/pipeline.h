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

// Another set of objects, as the slide pass has it after so many of that set's steps.
struct SetLink {
  std::string name;
  int set = 0;
  int steps = 0;
  int subset = kNoStep;
};

// The settings that a stage may have of its own. They hold for each set of objects that is made with it.
struct SetSettings {
  std::optional<double> resolution;  // microns per analysis pixel
  std::optional<Located<Setting>> max_object_size;
};

// Some steps, and what becomes of their results. That is a whole file, or the part of one that makes one set of
// objects.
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
    int subset = kNoStep;          // for a step of the slide pass: the filter among those whose objects it sees, if any
    std::optional<SetLink> other;  // for such a step that looks at another set
    std::optional<double> resolution;  // if its stage, its operation or one of its inputs has one of its own

    bool MakesEmbedding() const;
    bool ReadsChannels() const;
  };

  // The step whose labels are reported, and the filter among the slide steps if not all of them are.
  struct Reported {
    int labels = kNoStep;
    int subset = kNoStep;
  };

  static constexpr int kSmallestTile = 16;
  static constexpr int kLargestTile = 16384;

  std::string name;
  std::optional<double> resolution;  // microns per analysis pixel
  bool resamples_exactly = true;     // or else reduces by the nearest whole factor
  int tile_size = 4096;
  Located<Setting> max_object_size{Quantity{96, Unit::kPixels}};  // or the word "any"
  bool find_tissue = true;
  bool exclude_marks = true;
  bool exclude_blur = false;
  bool imports_nuclei = true;  // of cells that have two outlines
  PlaneChoice planes;
  std::vector<ChannelDisplay> composite;  // If it is empty, pictures show the usual channels.

  std::vector<std::string> stages;  // none, if the slide itself is the output
  std::vector<Step> steps;          // those of a tile; step 0 has no operation: it is the slide
  std::vector<Step> slide_steps;    // those of the slide pass, which come after them
  int objects = kNoStep;            // the step whose labels are reported
  int image = kNoStep;              // the step whose image is written
  int labels = kNoStep;             // the step that imports the user's labels or objects, if any step reads those
  int reported_subset = kNoStep;    // the filter among the slide steps whose objects are reported, if not all are
  int area_mask = kNoStep;          // the step whose mask's area is reported
  std::vector<std::string> warnings;

  // The next three are of the file as a whole.
  std::vector<SetSettings> stage_settings;
  std::vector<Reported> further_sets;
  int regions = kNoStep;  // the step whose labels are the slide's regions

  // The next three place a set among those of its file. They count from 0.
  int set = 0;
  int sets = 1;
  std::optional<int> set_of_regions;

  // The name that the outputs give its objects.
  std::string NameOfObjects() const;
  // The same in the names of files, where the first set has none.
  std::string NameInFiles() const { return set > 0 ? NameOfObjects() : ""; }
  // Whether its objects become the slide's regions, and whether it has regions that another set makes.
  bool MakesRegions() const { return set_of_regions == set; }
  bool IsGivenRegions() const { return set_of_regions && !MakesRegions(); }
  // Whether its objects may have any size, and so are joined from the pieces of tiles.
  bool JoinsObjects() const;
  // Whether its objects are the compartments, which together are all of the tissue.
  bool PartsTissue() const;
  bool CanHaveRegions() const { return objects != kNoStep || area_mask != kNoStep; }

  int StageTasksPerTile() const { return steps.back().stage + 1; }
  bool NeedsScale() const;
  // Whether the objects that it reports are the imported ones, or some of them.
  bool ReportsImport() const { return labels != kNoStep && objects == labels; }
  // Whether it does anything but report and study those.
  bool NeedsPixels() const { return !ReportsImport() || steps.size() > 2 || image != kNoStep || sets > 1; }
  bool LooksAtRegions() const;
  bool AppliesCorrections() const;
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
  // Whether a step calls a function in Python, which may read files that nobody has listed.
  bool RunsUsersCode() const;
  // What messages and columns call a step: its name, or else its operation's.
  std::string NameOf(int step) const;
};

struct PipelineFile {
  Pipeline whole;  // as it is written, for what holds of all sets
  // Each set has just the steps that it needs. The first set also has any image and any imported objects.
  std::vector<Pipeline> sets;
};

// Throws UsageError, with the place and the remedy.
PipelineFile LoadPipeline(const PipelineSource& source);

// The pipeline as JSON, which is also a pipeline file, with all defaults and overrides written out. It leaves out
// the tile size and the placements, so two pipelines with one description give the same bytes. A file that a step
// names stands there as a hash of its contents.
std::string DescribeAsJson(const PipelineFile& file);
// A hash of that, of the versions of its operations, and of the built-in files that it names.
std::string FingerprintOf(const PipelineFile& file);

}  // namespace slidemill
