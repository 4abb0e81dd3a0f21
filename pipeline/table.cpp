#include "pipeline/table.h"

namespace slidemill {

using Dimension = Column::Dimension;

std::string ColumnName(const Column& column, const Scale& scale) {
  if (column.dimension != Dimension::kLength && column.dimension != Dimension::kArea) return column.name;
  if (!scale.level0_mpp) return column.name + "_px";
  return column.name + (column.dimension == Dimension::kArea ? "_um2" : "_um");
}

double UnitFactor(Column::Dimension dimension, const Scale& scale) {
  if (dimension == Dimension::kArea) return scale.PixelSide() * scale.PixelSide();
  return dimension == Dimension::kLength ? scale.PixelSide() : 1;
}

Field FieldOf(const Column& column, const Scale& scale) {
  Field field{ColumnName(column, scale), Field::Type::kNumber, column.classes};
  if (column.dimension == Dimension::kPosition || column.dimension == Dimension::kCount)
    field.type = Field::Type::kWhole;
  if (!column.classes.empty()) field.type = Field::Type::kClass;
  return field;
}

Schema SchemaOfTiles(const Plan& plan) {
  Schema schema{plan.objects_name, plan.scale};
  if (plan.labels != kNoStep) schema.fields.push_back({"source_id", Field::Type::kWhole});
  for (const Column& column : plan.columns) schema.fields.push_back(FieldOf(column, plan.scale));
  return schema;
}

Schema NominalSchema(const Plan& plan) {
  Schema schema = SchemaOfTiles(plan);
  for (const char* name : {kRegionField, kRegionClassField}) schema.fields.push_back({name, Field::Type::kText});
  return schema;
}

}  // namespace slidemill
