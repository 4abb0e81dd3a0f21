#include "results/journal/made_regions.h"

#include <cmath>

#include "objects/outline.h"

namespace slidemill {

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
      if (!std::isnan(index)) AddToRegion(tracer.Trace(batch, row), schema.scale, regions[static_cast<size_t>(index)]);
    }
  });
  return regions;
}

}  // namespace slidemill
