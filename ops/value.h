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
  kMaps = 128,  // With classes, three of shape and then one for each class. Without, any number from a user's model.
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

struct Type {
  static constexpr int kShapeMaps = 3;

  Kind kind = Kind::kRgb;
  Encoding encoding;
  std::vector<ObjectClass> classes;  // of maps, or of labels that are the areas of classes
  std::vector<Type> outputs;         // of several

  bool IsUsersMaps() const { return kind == Kind::kMaps && classes.empty(); }
  bool operator==(const Type&) const = default;
};

// Such as "a distance map".
std::string Describe(const Type& type);

// The bytes that a value takes for each pixel of a tile. For sparse values it is a generous guess.
double BytesPerPixel(const Type& type);

}  // namespace slidemill
