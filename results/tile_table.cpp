#include "results/tile_table.h"

#include "core/region_map.h"

namespace slidemill {

using enum Column::Dimension;

std::string ColumnName(const Column& column, const Scale& scale) {
  if (column.dimension != kLength && column.dimension != kArea) return column.name;
  if (!scale.level0_mpp) return column.name + "_px";
  return column.name + (column.dimension == kArea ? "_um2" : "_um");
}

double UnitFactor(Column::Dimension dimension, const Scale& scale) {
  if (dimension == kArea) return scale.PixelSide() * scale.PixelSide();
  return dimension == kLength ? scale.PixelSide() : 1;
}

TileTable::TileTable(const Plan& plan, const Survey& survey, const Frame& frame, const std::vector<Value>& values)
    : objects_(std::get<Objects>(values[plan.objects])) {
  for (const int step : plan.features) {
    const auto& features = std::get<Features>(values[step]);
    for (size_t i = 0; i < features.columns; ++i) {
      const Column& column = plan.columns[sources_.size()];
      sources_.push_back({&features, i, UnitFactor(column.dimension, frame.scale), column.name == "area"});
    }
  }

  const auto add = [&](Row row) {
    const std::optional<int> region = frame.regions != nullptr ? frame.regions->RegionAt(row.centroid) : 0;
    row.region = region.value_or(0);
    if (region) rows_.push_back(row);
  };
  rows_.reserve(objects_.list.size());
  for (const Object& object : objects_.list) {
    add({&object, nullptr, object.anchor() + frame.window.origin(), object.area, frame.CentroidOf(object),
         object.source_id});
  }
  if (!plan.ReportsImportedLabels()) return;
  for (const LargeLabel& label : survey.large_labels) {
    if (!frame.core.Contains(label.anchor) || !frame.tissue->Contains(label.anchor)) continue;
    add({nullptr, &label, label.anchor, label.sums.area, frame.scale.CentroidOf(label.sums), label.id});
  }
  std::ranges::sort(rows_, {}, [](const Row& row) { return std::pair(row.anchor.y, row.anchor.x); });
}

}  // namespace slidemill
