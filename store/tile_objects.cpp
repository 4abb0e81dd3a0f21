#include "store/tile_objects.h"

#include "core/parallel.h"
#include "core/region_map.h"
#include "pipeline/table.h"

namespace slidemill {
namespace {

// The features of so many objects stay in the cache while they are turned from rows into columns.
constexpr size_t kRowsPerPiece = 128;

// Adds a field whose classes are the distinct texts, and returns each region's value. An empty text is undefined.
std::vector<double> AddRegionField(const char* name, const std::vector<SurveyedRegion>& regions,
                                   std::string SurveyedRegion::*text_of, Schema& schema) {
  std::vector<std::string_view> texts;
  for (const SurveyedRegion& region : regions) texts.emplace_back(region.*text_of);
  std::vector<double> values;
  schema.fields.push_back(FieldOfTexts(name, texts, values));
  return values;
}

}  // namespace

// It is one of the tile's objects, or else a large label.
struct BatchMaker::Row {
  const Object* object;  // in the window
  const LargeLabel* large;
  Point anchor;  // in the analysis image
  Level0Position centroid;
  uint32_t source_id;
  int region;
};

BatchMaker::BatchMaker(const Plan& plan, const Survey& survey)
    : plan_(plan),
      survey_(survey),
      schema_(SchemaOfTiles(plan)),
      first_feature_(schema_.fields.size() - plan.columns.size()) {
  schema_.bounds_origin = survey.bounds_origin;
  if (survey.regions.empty()) return;
  values_of_regions_.push_back(AddRegionField(kRegionField, survey.regions, &SurveyedRegion::name, schema_));
  values_of_regions_.push_back(AddRegionField(kRegionClassField, survey.regions, &SurveyedRegion::class_name, schema_));
}

std::vector<BatchMaker::Row> BatchMaker::ChooseRows(const Frame& frame, const Objects& objects) const {
  std::vector<Row> rows;
  const auto add_if_wanted = [&](Row row) {
    const std::optional<int> region = frame.regions != nullptr ? frame.regions->RegionAt(row.centroid) : 0;
    row.region = region.value_or(0);
    if (region) rows.push_back(row);
  };
  rows.reserve(objects.list.size());
  for (const Object& object : objects.list) {
    add_if_wanted(
        {&object, nullptr, object.anchor() + frame.window.origin(), frame.CentroidOf(object), object.source_id});
  }
  if (!plan_.ReportsImportedLabels()) return rows;
  for (const LargeLabel& label : survey_.large_labels) {
    if (!frame.core.Contains(label.anchor) || !frame.tissue->Contains(label.anchor)) continue;
    add_if_wanted({nullptr, &label, label.anchor, frame.scale.CentroidOf(label.sums), label.id});
  }
  std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.anchor.y, row.anchor.x); });
  return rows;
}

// Of a large label's features, only the area is known.
void BatchMaker::FillFeatures(std::span<const Row> rows, size_t first_row, const std::vector<Value>& values,
                              Batch& batch) const {
  const Object* const first_object = std::get<Objects>(values[plan_.objects]).list.data();
  size_t index = 0;
  for (const int step : plan_.features) {
    const auto& features = std::get<Features>(values[step]);
    for (size_t place = 0; place < features.columns; ++place, ++index) {
      const Column& column = plan_.columns[index];
      const double factor = UnitFactor(column.dimension, schema_.scale);
      double* cell = &batch.columns[first_feature_ + index][first_row];
      for (const Row& row : rows) {
        if (row.object != nullptr) {
          *cell++ = features.Row(row.object - first_object)[place] * factor;
        } else {
          *cell++ = column.name == "area" ? schema_.AreaOf(row.large->sums.area) : kUndefined;
        }
      }
    }
  }
}

TileObjects BatchMaker::Make(const Frame& frame, const std::vector<Value>& values) const {
  const auto& objects = std::get<Objects>(values[plan_.objects]);
  const std::vector<Row> rows = ChooseRows(frame, objects);
  TileObjects tile;
  Batch& batch = tile.batch;
  batch.columns.resize(schema_.fields.size());
  for (std::vector<double>& column : std::span(batch.columns).subspan(Schema::kX)) column.resize(rows.size());
  batch.runs.reserve(objects.runs.size());
  const Point origin = frame.window.origin();
  const size_t first_region_field = first_feature_ + plan_.columns.size();
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    if (row.object != nullptr) {
      const Object& object = *row.object;
      batch.shapes.push_back(
          {row.anchor, object.box.Moved(origin), object.area, batch.runs.size(), object.runs.size()});
      for (const Run& run : object.runs) batch.runs.push_back({run.y + origin.y, run.x0 + origin.x, run.x1 + origin.x});
    } else {
      batch.shapes.push_back({row.anchor, row.large->box, row.large->sums.area, batch.runs.size(), 0});
    }
    batch.columns[Schema::kX][i] = row.centroid.x;
    batch.columns[Schema::kY][i] = row.centroid.y;
    if (plan_.labels != kNoStep) batch.columns[first_feature_ - 1][i] = row.source_id != 0 ? row.source_id : kUndefined;
    for (size_t field = 0; field < values_of_regions_.size(); ++field) {
      batch.columns[first_region_field + field][i] = values_of_regions_[field][row.region];
    }
    tile.regions.push_back(row.region);
  }
  ForEachPiece(rows.size(), kRowsPerPiece, [&](size_t /*piece*/, size_t first, size_t count) {
    FillFeatures(std::span(rows).subspan(first, count), first, values, batch);
  });
  return tile;
}

void BatchMaker::Round(Batch& batch) const {
  ParallelFor(static_cast<int>(schema_.fields.size()), 1, [&](int first, int last) {
    for (int field = first; field < last; ++field) RoundValues(schema_.fields[field], batch.columns[field]);
  });
}

}  // namespace slidemill
