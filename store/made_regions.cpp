#include "store/made_regions.h"

#include <cmath>

#include "objects/outline.h"

namespace slidemill {
namespace {

void AddPolygons(const Outline& outline, const Scale& scale, Region& region) {
  for (const Outline::Ring& ring : outline.rings) {
    if (ring.is_shell) region.polygons.emplace_back();
    Region::Ring& corners = region.polygons.back().emplace_back();
    for (const Point corner : outline.CornersOf(ring)) {
      const auto [x, y] = HundredthsAtLevel0(corner, scale);
      corners.push_back({x / 100.0, y / 100.0});
    }
  }
}

}  // namespace

std::vector<Region> RegionsOfObjects(const ObjectSource& objects) {
  const Schema& schema = objects.schema();
  const std::optional<size_t> class_field = schema.FindClass();
  std::vector<Region> regions;
  for (const ObjectClass& one :
       class_field ? schema.fields[*class_field].classes : std::vector<ObjectClass>{{schema.name}})
    regions.push_back({one.name, one.name});

  Selection selection = Selection::None(schema);
  selection.shapes = true;
  if (class_field) selection.columns[*class_field] = true;
  OutlineTracer tracer;
  objects.ForEachBatch(selection, [&](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      const double index = class_field ? batch.columns[*class_field][row] : 0;
      if (!std::isnan(index)) AddPolygons(tracer.Trace(batch, row), schema.scale, regions[static_cast<size_t>(index)]);
    }
  });
  return regions;
}

}  // namespace slidemill
