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
  Field field{ColumnName(column, scale), Field::Type::kNumber, column.classes, column.is_over_glass};
  if (column.dimension == Dimension::kPosition || column.dimension == Dimension::kCount)
    field.type = Field::Type::kWhole;
  if (!column.classes.empty()) field.type = column.names_places ? Field::Type::kText : Field::Type::kClass;
  return field;
}

Field FieldOfTexts(std::string name, const std::vector<std::string_view>& texts, std::vector<double>& values) {
  Field field{std::move(name), Field::Type::kText};
  std::map<std::string_view, double> known{{"", kUndefined}};
  for (const std::string_view text : texts) {
    const auto [entry, is_new] = known.try_emplace(text, field.classes.size());
    if (is_new) field.classes.push_back({std::string(text)});
    values.push_back(entry->second);
  }
  return field;
}

Schema SchemaOfMeasuredImport(const Plan& plan, Schema imported) {
  for (const Column& column : plan.columns) imported.Put(FieldOf(column, plan.scale));
  return imported;
}

Schema SchemaOfTiles(const Plan& plan) {
  Schema schema{plan.objects_name, plan.scale};
  if (plan.labels != kNoStep) schema.fields.push_back({"source_id", Field::Type::kWhole});
  for (const Column& column : plan.columns) schema.fields.push_back(FieldOf(column, plan.scale));
  if (plan.FindsObjects()) schema.fields.push_back({kAtEdgeField, Field::Type::kWhole});
  return schema;
}

Schema NominalSchema(const Plan& plan) {
  Schema schema = SchemaOfTiles(plan);
  for (const char* name : {kRegionField, kRegionClassField}) schema.fields.push_back({name, Field::Type::kText});
  return schema;
}

}  // namespace slidemill
