// The columns that a plan gives its objects.
#pragma once

#include "objects/schema.h"
#include "pipeline/plan.h"

namespace slidemill {

// With its unit, such as "area_um2".
std::string ColumnName(const Column& column, const Scale& scale);
// From analysis pixels to that unit.
double UnitFactor(Column::Dimension dimension, const Scale& scale);
Field FieldOf(const Column& column, const Scale& scale);

// A field whose classes are the distinct texts. `values` gets the value of each text, and an empty one is undefined.
Field FieldOfTexts(std::string name, const std::vector<std::string_view>& texts, std::vector<double>& values);

// The fields of imported objects, with the plan's columns after them or in their place.
Schema SchemaOfMeasuredImport(const Plan& plan, Schema imported);

// The id, the centroid, `source_id` if labels are imported, the plan's columns, and `at_edge` for found objects.
Schema SchemaOfTiles(const Plan& plan);
// The same for a slide whose regions have no names yet, with which a pipeline is checked.
Schema NominalSchema(const Plan& plan);

}  // namespace slidemill
