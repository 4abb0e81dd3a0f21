#include "results/journal/tile_objects.h"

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

// A row is one of the tile's objects, or else a large label.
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
      first_feature_(schema_.fields.size() - plan.columns.size() - (plan.FindsObjects() ? 1 : 0)) {
  schema_.bounds_origin = survey.bounds_origin;
  if (survey.regions.empty()) return;
  values_of_regions_.push_back(AddRegionField(kRegionField, survey.regions, &SurveyedRegion::name, schema_));
  values_of_regions_.push_back(AddRegionField(kRegionClassField, survey.regions, &SurveyedRegion::class_name, schema_));
}

std::vector<BatchMaker::Row> BatchMaker::ChooseRows(const TilePart& part, const Objects& objects) const {
  const Frame& frame = part.frame;
  std::vector<Row> rows;
  const auto add_if_wanted = [&](Row row) {
    const std::optional<int> region = frame.regions != nullptr ? frame.regions->RegionAt(row.centroid) : 0;
    row.region = region.value_or(0);
    if (region) rows.push_back(row);
  };
  rows.reserve(objects.list.size());
  for (const Object& object : objects.list) {
    const Point anchor = object.anchor() + frame.window.origin();
    if (part.Serves(anchor)) add_if_wanted({&object, nullptr, anchor, frame.CentroidOf(object), object.source_id});
  }
  if (!plan_.ReportsImportedLabels()) return rows;
  for (const LargeLabel& label : survey_.large_labels) {
    if (label.IsMeasured() || !part.Serves(label.anchor) || !frame.tissue->Contains(label.anchor)) continue;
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

void BatchMaker::AddPlace(Level0Position centroid, int region, TileObjects& objects) const {
  std::vector<std::vector<double>>& columns = objects.batch.columns;
  columns[Schema::kX].push_back(centroid.x);
  columns[Schema::kY].push_back(centroid.y);
  size_t field = first_feature_ + plan_.columns.size();
  if (plan_.FindsObjects())
    columns[field++].push_back(
        Rect::Of(plan_.scale.AnalysisSize()).Holds(objects.batch.shapes.back().box.Grown(1)) ? 0 : 1);
  for (const std::vector<double>& values : values_of_regions_) columns[field++].push_back(values[region]);
  objects.regions.push_back(region);
}

TileObjects BatchMaker::Make(const TilePart& part) const {
  const auto& objects = std::get<Objects>(part.values[plan_.objects]);
  const std::vector<Row> rows = ChooseRows(part, objects);
  TileObjects tile;
  Batch& batch = tile.batch;
  batch.columns.resize(schema_.fields.size());
  for (std::vector<double>& column : std::span(batch.columns).subspan(first_feature_, plan_.columns.size()))
    column.resize(rows.size());
  batch.runs.reserve(objects.runs.size());
  const Point origin = part.frame.window.origin();
  for (const Row& row : rows) {
    if (row.object != nullptr) {
      const Object& object = *row.object;
      batch.shapes.push_back(
          {row.anchor, object.box.Moved(origin), object.area, batch.runs.size(), object.runs.size()});
      for (const Run& run : object.runs) batch.runs.push_back({run.y + origin.y, run.x0 + origin.x, run.x1 + origin.x});
    } else {
      batch.shapes.push_back({row.anchor, row.large->box, row.large->sums.area, batch.runs.size(), 0});
    }
    AddPlace(row.centroid, row.region, tile);
    if (plan_.labels != kNoStep)
      batch.columns[first_feature_ - 1].push_back(row.source_id != 0 ? row.source_id : kUndefined);
  }
  ForEachPiece(rows.size(), kRowsPerPiece, [&](size_t /*piece*/, size_t first, size_t count) {
    FillFeatures(std::span(rows).subspan(first, count), first, part.values, batch);
  });
  return tile;
}

void BatchMaker::MeasureJoined(const Piece& whole, size_t row, Batch& batch) const {
  const Shape& shape = batch.shapes[row];
  const Object object{batch.RunsOf(row), shape.box};
  std::vector<double> values(plan_.columns.size(), whole.class_index);  // The only column of no step is the class.
  for (size_t i = 0; i < plan_.features.size(); ++i) {
    const Plan::Step& step = plan_.steps[plan_.features[i]];
    step.Declared().on_joined({step.signature, plan_.scale, object, shape.area, whole.samples[i]},
                              &values[step.first_column]);
  }
  for (size_t i = 0; i < values.size(); ++i)
    batch.columns[first_feature_ + i][row] = values[i] * UnitFactor(plan_.columns[i].dimension, schema_.scale);
}

TileObjects BatchMaker::Make(std::vector<Piece> joined, const RegionMap* regions) const {
  TileObjects objects{{std::vector<std::vector<double>>(schema_.fields.size())}};
  Batch& batch = objects.batch;
  std::vector<const Piece*> kept;
  for (Piece& whole : joined) {
    PixelSums sums;
    for (const Run& run : whole.runs) sums.Add(run.box());
    const auto area = static_cast<double>(sums.area);
    const Level0Position centroid = plan_.scale.CentroidOf(sums);
    const std::optional<int> region = regions != nullptr ? regions->RegionAt(centroid) : 0;
    if (!region || area < plan_.least_area || area > plan_.most_area) continue;
    const size_t first_run = batch.runs.size();
    const std::vector<Run> runs = std::move(whole.runs);
    batch.runs.insert(batch.runs.end(), runs.begin(), runs.end());
    batch.AddShapeOfRuns(first_run);
    AddPlace(centroid, *region, objects);
    kept.push_back(&whole);
  }
  for (std::vector<double>& column : std::span(batch.columns).subspan(first_feature_, plan_.columns.size()))
    column.resize(kept.size());
  ForEachPiece(kept.size(), kRowsPerPiece, [&](size_t /*piece*/, size_t first, size_t count) {
    for (size_t row = first; row < first + count; ++row) MeasureJoined(*kept[row], row, batch);
  });
  return objects;
}

TileObjects MergeParts(std::vector<TileObjects> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  std::vector<std::tuple<int, int, const TileObjects*, size_t>> order;
  for (const TileObjects& part : parts) {
    for (size_t row = 0; row < part.batch.size(); ++row)
      order.emplace_back(part.batch.shapes[row].anchor.y, part.batch.shapes[row].anchor.x, &part, row);
  }
  std::ranges::sort(order);
  TileObjects all{{std::vector<std::vector<double>>(parts[0].batch.columns.size())}};
  for (const auto& [y, x, part, row] : order) {
    all.batch.Append(part->batch, row, 1);
    all.regions.push_back(part->regions[row]);
  }
  return all;
}

void BatchMaker::Round(Batch& batch) const {
  ParallelFor(static_cast<int>(schema_.fields.size()), 1, [&](int first, int last) {
    for (int field = first; field < last; ++field) RoundValues(schema_.fields[field], batch.columns[field]);
  });
}

}  // namespace slidemill
