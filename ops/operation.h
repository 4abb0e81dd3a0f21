// An operation is a declaration. Validation, the halo, `slidemill ops` and the tests all follow from it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/tissue_mask.h"
#include "core/units.h"
#include "kernels/cpu/samples.h"
#include "objects/batch.h"
#include "objects/layout.h"
#include "objects/spatial_index.h"
#include "ops/device_value.h"
#include "ops/figure.h"
#include "ops/parameter.h"
#include "ops/value.h"

namespace slidemill {

// Where on the slide the images of a tile lie. Operations treat the window's edge as the slide's: the halo is
// wide enough that this makes no difference to the core.
struct Frame {
  Rect window;  // the core and its halo, in the analysis image
  Rect core;    // what the tile answers for, in the analysis image
  Scale scale;
  int max_object_size = 0;
  const TissueMask* tissue = nullptr;
  int glass_margin = 0;                            // What lies farther than this from the tissue can change no result.
  const RegionMap* regions = nullptr;              // if only the objects in them are wanted
  std::function<Labels(const Rect&)> read_labels;  // for a pipeline that imports them
  // For a pipeline that reads channels. The area lies in level 0 reduced by the factor.
  std::function<Gray16(int channel, double factor, const Rect& area)> read_channel;
  // Set if the file has real, signed or wide numbers, of which `read_channel` gives only scaled levels.
  std::function<Reals(int channel, double factor, const Rect& area)> read_reals;
  // The next two serve a step whose own grid is fixed to the slide. The first gives its input for any area. The second
  // keeps what it has made for the patch at a corner, so that `make` runs once for all tiles.
  std::function<Value(int step, const Rect& area)> compute_input;
  std::function<std::string(int step, Point corner, const std::function<std::string()>& make)> recall;

  Rect CoreInWindow() const { return core.Moved(-window.origin()); }
  // Sums in the slide's frame, so that the rounding does not depend on where the window lies.
  Level0Position CentroidOf(const Object& object) const;
  // The window and a margin, out to the slide's grid of cells whose side is a power of two. It is relative to the
  // window.
  Rect OutToGrid(int margin, int cell) const { return window.Grown(margin).OutToGrid(cell).Moved(-window.origin()); }
};

// What is known about a step before any pixel is.
struct Signature {
  Arguments args;
  std::vector<Type> input_types;
  std::vector<std::string> input_names;
  std::vector<std::string> channels;  // The channels are the slide's, and none before a slide is open.

  // The rest is for a step of the slide pass.
  std::string name;                // its `out`, if it has one
  const Schema* schema = nullptr;  // that of the objects as the step finds them
  const SlideLayout* layout = nullptr;
  bool is_dry_run = false;  // The step is only being checked, before any slide.
  // The name and the schema are for a step that looks at another set of objects.
  std::string other_name;
  const Schema* other_schema = nullptr;
};

// Whole numbers that a step adds up over the tiles' cores.
using StepCounts = std::vector<int64_t>;

// One run of a step, on one tile.
struct Call : Signature {
  const Frame& frame;
  std::vector<const Value*> inputs;
  const Objects* under = nullptr;  // if set, the result will be read only under these
  StepCounts* counts = nullptr;
  int step = 0;  // in the plan

  void Count(size_t index, int64_t more) const {
    if (counts == nullptr) return;
    counts->resize(std::max(counts->size(), index + 1));
    (*counts)[index] += more;
  }

  template <class T>
  const T& In(size_t port = 0) const {
    return std::get<T>(*inputs[port]);
  }

  // Returns apply(input), where the input is of one of the types T.
  template <class... T, class Apply>
  Value With(size_t port, const Apply& apply) const {
    Value result;
    const auto apply_if_present = [&](const auto* input) {
      if (input != nullptr) result = apply(*input);
    };
    (apply_if_present(std::get_if<T>(inputs[port])), ...);
    return result;
  }
};

// The same on an accelerator. Of the inputs, only objects are sure to be on the host as well.
struct DeviceCall : Call {
  Stream& stream;
  std::vector<const DeviceValue*> on_device;

  const gpu::Image& Image(size_t port = 0) const { return std::get<gpu::Image>(*on_device[port]); }
  const gpu::ObjectTable& Table(size_t port = 0) const { return std::get<gpu::ObjectTable>(*on_device[port]); }
};

// One run of a step of the slide pass, on all of the objects that are its input.
struct SlideCall : Signature {
  const Batch& objects;  // The objects have the centroids, and the columns that the step reads.
  std::function<const SpatialIndex&()> centroids;  // by row, in level-0 pixels
  std::function<Rgb()> thumbnail;                  // of the slide. It is set only where the step's files are wanted.
  const Batch* others = nullptr;  // The objects are the other set's, with their ids, shapes and classes.
};

// One run of a step of features, on an object that has been joined from the pieces of tiles.
struct JoinedCall {
  const Signature& step;
  const Scale& scale;
  const Object& object;  // The object lies in the analysis image. Its own area is not set, since that may not fit.
  int64_t area;
  const cpu::ValueCounts& samples;
};

// A file that a step adds to the slide's folder. The report shows a picture, and the viewer the regions of a GeoJSON.
struct StepFile {
  std::string name;
  std::variant<std::string, Rgb> contents;
  std::string caption;  // of a picture
};

struct SlideResult {
  std::vector<std::vector<double>> columns;  // one for each that the operation declares
  std::vector<bool> kept;                    // by row, from an operation whose output is objects
  // For a column whose classes are parts of the slide, the studied area of each, in squares of level-0 pixels.
  std::map<std::string, std::vector<double>> areas;
  StepFigures figures;
  std::vector<StepFile> files;
  std::string warning;
};

// A column of objects.csv. The operation gives lengths and areas in analysis pixels, and the table converts them.
struct Column {
  enum class Dimension { kNone, kLength, kArea, kPosition, kCount };

  using Class = ObjectClass;

  std::string name;
  Dimension dimension = Dimension::kNone;
  std::string definition;
  std::string unit;            // where the dimension does not tell it
  std::vector<Class> classes;  // if there are any, a cell holds the index of one
  bool names_places = false;   // The classes are parts of the slide, and not kinds of object.
  bool is_over_glass = false;  // as that of Field
};

struct Estimates {
  std::map<std::string, double> values;  // which join the step's arguments
  std::string warning;
};

// Fixes a step's slide-wide arguments, from the survey's patches of tissue.
class Estimator {
 public:
  virtual ~Estimator() = default;
  // `counted` holds the patch's pixels of tissue, in the window.
  virtual void Add(const Call& patch, const Mask& counted) = 0;
  virtual Estimates Finish() const = 0;
};

struct Port {
  std::string name;
  Kind accepts;
};

// How a change in an operation's input spreads through its result.
enum class Spread : uint8_t {
  kByReach,
  kOverClump,   // over the connected region of the mask, which the operation must therefore see whole
  kOverSummit,  // over a connected region of its result
  // The last two kinds are exact for objects that fit `max_object_size`, but pass on what the two above have got wrong.
  kOverLabel,
  kOverHoles,
};

// What is known of the clumps that a window may have cut.
struct CutClumps {
  const Mask& affected;  // where an input may be wrong
  const Mask& pieces;    // the connected pieces of the mask, outside that, which touch it
  const Value& result;   // Held if it is a grey image, as are the call's masks.
};

struct Operation {
  std::string name;
  std::string summary;
  std::vector<Port> inputs;
  std::vector<Parameter> parameters;
  // Raise it with any change that alters a result. It is part of the fingerprint of every pipeline that uses the
  // operation, so tiles from before the change are never resumed.
  int version = 1;

  // The result's type, which lists those of several outputs. By default, the first input's. Throws UsageError if the
  // signature makes no sense.
  std::function<Type(const Signature&)> output = [](const Signature& step) { return step.input_types[0]; };
  // How many pixels away an input can change the result. Work on connected regions counts as none.
  std::function<int(const Arguments&)> reach = [](const Arguments& /*args*/) { return 0; };
  // A caution about a signature that is allowed, or an empty text.
  std::function<std::string(const Signature&)> warning;
  // For an operation that makes features.
  std::function<std::vector<Column>(const Signature&)> columns;
  // For an operation that can leave arguments to the survey. Gives null if this signature leaves none.
  std::function<std::unique_ptr<Estimator>(const Signature&)> estimator;
  // For an operation that counts. For one of features, the counts are of the classes in its first column.
  std::function<StepFigures(const Signature&, const StepCounts&)> summarize;
  // The step's figures that are columns of slides.csv. The report compares only figures without a dimension.
  std::vector<Column> figures;

  // For an operation of features, this draws what it has measured, as a mask.
  std::function<Mask(const Call&)> illustrate;

  // The bytes that it needs while it runs, beside its inputs and its result.
  double scratch_per_pixel = 6;
  // Whether it saves work when it is told `Call::under`.
  bool works_under_objects = false;
  // Whether its result is 0 beyond `Frame::glass_margin`.
  bool skips_glass = false;
  // Whether the labels that its objects came from follow its inputs, so that it sees those of other tiles too.
  bool sees_neighbours = false;
  // The spread holds where the step has no reach, and where the input at `clump_input` is a mask if the spread needs
  // one.
  Spread spread = Spread::kByReach;
  size_t clump_input = 0;
  // For a spread over clumps, it gives the part of the pieces where the result may be wrong. By default that is all.
  std::function<Mask(const Call&, const CutClumps&)> affected_part;
  // For an operation that works at one resolution alone, this gives the side of a pixel in microns.
  std::function<double(const Arguments&)> resolution;

  // The side of a pixel in microns that a pipeline with this operation gets if it names no resolution.
  std::optional<double> usual_resolution;
  // How many cores a GPU is taken to be worth, until that has been measured.
  double speedup = 12;

  // The two bodies give the same bytes. Without the second, the step runs on the CPU.
  std::function<Value(const Call&)> on_cpu;
  std::function<DeviceResult(const DeviceCall&)> on_device;
  // For features that objects of any size can have. The tiles count the samples that `probe` takes of the image.
  std::function<void(const JoinedCall&, double* row)> on_joined;
  std::optional<cpu::Probe> probe;
  // In place of those, for a step of the slide pass.
  std::function<SlideResult(const SlideCall&)> on_slide;
  // The fields that such a step reads, beside the centroids. Throws UsageError.
  std::function<std::vector<size_t>(const Signature&)> reads;
  // Whether it looks at the slide's regions, and so wants the objects outside them too.
  bool looks_at_regions = false;
  // Whether it applies the user's corrections, which the slide's layout then has.
  bool applies_corrections = false;
  // Whether it reads the slide's channels through the frame, given the names of the parameters that the step has. It
  // then runs on the CPU, and does not look at the slide's colours.
  std::function<bool(const std::function<bool(const char*)>& has)> reads_channels;
};

// For `Operation::output`, where the type is always the same.
inline auto Always(Kind kind, Encoding encoding = {}) {
  return [type = Type{kind, encoding}](const Signature& /*step*/) { return type; };
}

// For `Operation::output`, where two inputs must be of one type, which is also the result's.
Type TypeOfBothInputs(const Signature& step);

}  // namespace slidemill
