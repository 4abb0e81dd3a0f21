// What flows between the steps of a pipeline, and the types that let a pipeline be checked before it runs.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/image.h"
#include "core/labels.h"
#include "core/mask.h"
#include "kernels/cpu/histogram.h"
#include "objects/schema.h"

namespace slidemill {

// A row of numbers for each of a tile's objects. NaN stands for an undefined value.
struct Features {
  size_t columns = 0;
  std::vector<double> cells;

  const double* Row(size_t object) const { return cells.data() + object * columns; }
};

// The samples of an image under each of a tile's pieces of objects.
struct PieceSamples {
  std::vector<cpu::ValueCounts> by_piece;
};

// The results of an operation that has several. Each is an image, a mask or labels.
struct Several {
  std::vector<std::variant<Rgb, Gray8, Gray16, Mask, Labels>> outputs;
};

// A value is never changed once a step has made it.
using Value =
    std::variant<std::monostate, Rgb, Gray8, Gray16, Mask, Labels, Objects, Features, Maps, Several, PieceSamples>;

// One of them as a value of its own. It shares their pixels.
Value Pick(const Several& several, size_t output);

// The same value once more. It shares the pixels.
Value Share(const Value& value);

bool HaveSameBytes(const Value& a, const Value& b);

// One bit each, so that a port can accept several.
enum class Kind : unsigned {
  kRgb = 1,
  kGray8 = 2,
  kGray16 = 4,
  kGray = kGray8 | kGray16,
  kMask = 8,
  kLabels = 16,
  kObjects = 32,  // what a tile owns: its objects, which a pipeline file names by their labels, or their rings
  kFeatures = 64,
  kMaps = 128,  // a network's, or any number from a user's model
  kSeveral = 256,
};

constexpr Kind operator|(Kind a, Kind b) { return Kind{static_cast<unsigned>(a) | static_cast<unsigned>(b)}; }
constexpr bool Includes(Kind set, Kind kind) { return (static_cast<unsigned>(set) & static_cast<unsigned>(kind)) != 0; }

// Such as "a grey image or a mask".
std::string Describe(Kind kinds);

enum class Meaning { kBrightness, kDensity, kDistance };

// What the integers of a grey image stand for: (stored - zero) * step, in grey levels, optical density or pixels.
struct Encoding {
  Meaning meaning = Meaning::kBrightness;
  double step = 1;
  int zero = 0;
  cpu::Bins bins;

  double Decode(double stored) const { return (stored - zero) * step; }
  double Encode(double value) const { return value / step + zero; }
  const char* Unit() const {
    return meaning == Meaning::kBrightness ? "grey levels"
                                           : (meaning == Meaning::kDensity ? "optical density" : "analysis pixels");
  }
  bool operator==(const Encoding&) const = default;
};

// Which maps a network gives: the nucleus, its core, the offsets to the right and downwards, perhaps the epithelium,
// and then one for each class. In place of the offsets, a model of format 1 or 2 has one map of depth.
struct MapLayout {
  static constexpr int kCore = 1;
  static constexpr int kOffsets = 2;
  static constexpr int kEpithelium = 4;

  bool has_offsets = false;
  bool has_epithelium = false;

  int FirstClass() const { return kOffsets + (has_offsets ? 2 : 1) + (has_epithelium ? 1 : 0); }
  bool operator==(const MapLayout&) const = default;
};

struct Type {
  Kind kind = Kind::kRgb;
  Encoding encoding;
  std::vector<ObjectClass> classes;  // of maps, of labels that are the areas of classes, or of a mask and the rest
  std::vector<Type> outputs;         // of several
  std::optional<MapLayout> layout;   // of a network's maps
  bool is_over_glass = false;        // of a density: whether its zero is the glass of each slide

  bool IsUsersMaps() const { return kind == Kind::kMaps && !layout; }
  // Of a colour image, or of a network's maps.
  int Planes() const { return layout.value_or(MapLayout()).FirstClass() + static_cast<int>(classes.size()); }
  bool operator==(const Type&) const = default;
};

// Such as "a distance map".
std::string Describe(const Type& type);

// The bytes that a value takes for each pixel of a tile. For sparse values it is a generous guess.
double BytesPerPixel(const Type& type);

}  // namespace slidemill
