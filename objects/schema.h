// What the columns of a set of objects are, and how its shapes lie on the slide.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/color.h"
#include "core/units.h"

namespace slidemill {

struct ObjectClass {
  std::string name;
  Color color{};

  bool operator==(const ObjectClass&) const = default;
};

// A column's name and type.
struct Field {
  enum class Type : uint8_t {
    kCoordinate,  // A coordinate has two decimals.
    kNumber,      // A number has six significant digits.
    kWhole,
    kClass,  // A value is an index into `classes`.
    kText,   // So is this, but the names are the user's, such as those of regions, and have no colours.
  };

  std::string name;  // with its unit, such as "area_um2"
  Type type = Type::kNumber;
  std::vector<ObjectClass> classes;
  bool is_over_glass = false;  // Whether the values are of a density whose zero is the glass of each slide.

  bool HasNames() const { return type == Type::kClass || type == Type::kText; }
  bool operator==(const Field&) const = default;
};

// The last two of the tiles' columns, for a slide with regions.
inline constexpr const char* kRegionField = "region";
inline constexpr const char* kRegionClassField = "region_class";
// The column that has the classes that another tool has given, which differ from slide to slide.
inline constexpr const char* kImportedClassField = "class";
// The column that tells whether the image's edge cuts an object. Imported objects have none of their own.
inline constexpr const char* kAtEdgeField = "at_edge";
// The column of the step `compartment`.
inline constexpr const char* kCompartmentField = "compartment";
inline constexpr const char* kEpitheliumClass = "epithelium";
inline constexpr const char* kStromaClass = "stroma";
// The column of the step `cell_type`.
inline constexpr const char* kCellTypeField = "cell_type";

struct Schema {
  // Every schema begins with these three fields. The centroid is in pixels of level 0.
  static constexpr size_t kId = 0;
  static constexpr size_t kX = 1;
  static constexpr size_t kY = 2;

  std::string name;     // of the set, as the pipeline calls it
  Scale scale;          // Shapes are in its analysis pixels.
  Point bounds_origin;  // the level-0 position that QuPath calls (0, 0)
  std::vector<Field> fields{
      {"id", Field::Type::kWhole}, {"x", Field::Type::kCoordinate}, {"y", Field::Type::kCoordinate}};

  std::string shown_class;  // the column that a step has chosen to be the objects' class in QuPath, if one has

  std::optional<size_t> Find(std::string_view field_name) const;
  // Throws UsageError, which suggests a column that exists.
  size_t Require(std::string_view field_name) const;
  // The field that gives an object its class in QuPath: `shown_class`, or else the first of classes.
  std::optional<size_t> FindClass() const;
  // A set with this name is written as annotations, which QuPath and `--roi` take for regions.
  bool HoldsRegions() const { return name == "compartments"; }
  // Adds the field, or puts it in place of the one with its name. Returns its index.
  size_t Put(Field field);
  // The name of the objects' area, whether or not they have such a column.
  const char* AreaName() const { return scale.level0_mpp ? "area_um2" : "area_px"; }
  // In the unit of that name.
  double AreaOf(int64_t pixels) const { return static_cast<double>(pixels) * (scale.PixelSide() * scale.PixelSide()); }
};

}  // namespace slidemill
