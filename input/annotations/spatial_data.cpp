#include "input/annotations/spatial_data.h"

#include "core/url.h"
#include "input/zarr/zarr_multiscale.h"

namespace slidemill {
namespace {

// The axes of shapes are x, y and perhaps z.
void Append(const Json& change, Affine& whole) {
  const std::string type = change.at("type");
  Affine step;
  if (type == "sequence") {
    for (const Json& part : change.at("transformations")) Append(part, whole);
  } else if (type == "scale") {
    step = {{change.at(type).at(0), 0, 0}, {0, change.at(type).at(1), 0}};
  } else if (type == "translation") {
    step = {{1, 0, change.at(type).at(0)}, {0, 1, change.at(type).at(1)}};
  } else if (type == "affine") {
    const auto row = [&](size_t i) {
      return std::array<double, 3>{change.at(type).at(i).at(0), change.at(type).at(i).at(1),
                                   change.at(type).at(i).back()};
    };
    step = {row(0), row(1)};
  } else if (type != "identity") {
    throw SlideError("SpatialData's transformation \"{}\" is not supported; save the shapes in pixels of level 0",
                     type);
  }
  const auto after = [before = whole](const std::array<double, 3>& row) {
    return std::array{row[0] * before.x[0] + row[1] * before.y[0], row[0] * before.x[1] + row[1] * before.y[1],
                      row[0] * before.x[2] + row[1] * before.y[2] + row[2]};
  };
  whole = {after(step.x), after(step.y)};
}

}  // namespace

Affine TransformOfShapes(const Path& parquet) try {
  Affine whole;
  if (parquet.filename() != "shapes.parquet" || IsUrl(parquet.native())) return whole;
  const Json changes = AttributesOfZarr(std::filesystem::absolute(parquet).parent_path())
                           .value("coordinateTransformations", Json::array());
  const auto global = std::ranges::find(
      changes, "global", [](const Json& change) { return change.value("/output/name"_json_pointer, ""); });
  if (!changes.empty()) Append(global != changes.end() ? *global : changes.at(0), whole);
  return whole;
} catch (const Json::exception&) {
  throw SlideError("SpatialData's metadata beside it is damaged");
}

}  // namespace slidemill
