// The columns that a plan gives its objects.
#pragma once

#include "objects/schema.h"
#include "pipeline/plan.h"

namespace slidemill {

// The last two of the tiles' columns, for a slide with regions.
inline constexpr const char* kRegionField = "region";
inline constexpr const char* kRegionClassField = "region_class";

// With its unit, such as "area_um2".
std::string ColumnName(const Column& column, const Scale& scale);
// From analysis pixels to that unit.
double UnitFactor(Column::Dimension dimension, const Scale& scale);
Field FieldOf(const Column& column, const Scale& scale);

// The id, the centroid, `source_id` if labels are imported, and then the plan's columns.
Schema SchemaOfTiles(const Plan& plan);
// The same for a slide whose regions have no names yet, with which a pipeline is checked.
Schema NominalSchema(const Plan& plan);

}  // namespace slidemill
