#include "results/readers/text_objects.h"

#include <cmath>
#include <set>

#include "objects/classes.h"
#include "results/readers/line_reader.h"
#include "results/readers/text_parsers.h"

namespace slidemill {
namespace {

constexpr std::string_view kFeatureStart = R"({"type":"Feature","geometry":{"type":)";

// The next feature of a GeoJSON file from its geometry's type on, or nothing after the last.
std::optional<std::string_view> NextFeature(LineReader& lines) {
  const std::string_view line = lines.Next();
  if (line == "]}\n") return std::nullopt;
  if (!line.starts_with(kFeatureStart)) lines.Fail();
  return line.substr(kFeatureStart.size());
}

LineReader OpenFeatures(const SlideFolder& folder) {
  const Path path = folder.Data(kGeoJsonName);
  if (!std::filesystem::exists(path)) {
    throw SlideError("{} has no outlines, since it holds neither {} nor {}; run the slide again with --write parquet",
                     folder.path.string(), kGeoJsonName, kParquetName);
  }
  LineReader lines(path);
  lines.Next();
  return lines;
}

class TextObjects final : public ObjectSource {
 public:
  TextObjects(SlideFolder folder, Schema schema) : folder_(std::move(folder)), schema_(std::move(schema)) {}

  const Schema& schema() const override { return schema_; }

  void ForEachBatch(const Selection& selection, const Visit& visit) const override {
    LineReader table(folder_.Data(kTableName));
    table.Next();
    std::optional<LineReader> geojson;
    if (selection.shapes) geojson = OpenFeatures(folder_);
    RowParser rows(schema_);
    FeatureParser features(schema_);
    Batch batch{std::vector<std::vector<double>>(schema_.fields.size())};
    for (std::string_view row = table.Next(); !row.empty(); row = table.Next()) {
      if (!rows.AddRow(row, selection, batch)) table.Fail();
      if (!geojson) {
        batch.shapes.emplace_back();
      } else if (!features.AddShape(NextFeature(*geojson).value_or(""), batch)) {
        geojson->Fail();
      }
      if (batch.size() < kRowsPerBatch) continue;
      visit(batch);
      batch.Clear();
    }
    if (geojson && NextFeature(*geojson)) table.Fail();
    if (batch.size() > 0) visit(batch);
  }

  std::vector<double> ReadRow(int64_t row) const override {
    LineReader table(folder_.Data(kTableName));
    for (int64_t line = 0; line <= row; ++line) table.Next();
    Batch batch{std::vector<std::vector<double>>(schema_.fields.size())};
    if (!RowParser(schema_).AddRow(table.Next(), Selection::All(schema_), batch)) table.Fail();
    return batch.ValuesOf(0);
  }

 private:
  SlideFolder folder_;
  Schema schema_;
};

Field::Type TypeOfColumnNamed(std::string_view name) {
  const auto ends_with = [name](std::string_view end) { return name.ends_with(end); };
  if (name == kRegionField || name == kRegionClassField) return Field::Type::kText;
  if (name.ends_with("_class")) return Field::Type::kClass;
  if (name == "source_id" || std::ranges::any_of(std::array{"box_x", "box_y", "box_width", "box_height"}, ends_with)) {
    return Field::Type::kWhole;
  }
  return Field::Type::kNumber;
}

// The only classes of release aad4e45 are the grades of `classify`.
std::vector<ObjectClass> GradesAmong(const std::vector<ObjectClass>& found) {
  if (std::ranges::count(found, "positive", &ObjectClass::name) > 0) return WithColors({"negative", "positive"});
  return WithColors({"negative", "1+", "2+", "3+"});
}

void FindNames(LineReader& table, Schema& schema) {
  std::vector<std::set<std::string, std::less<>>> seen(schema.fields.size(), {""});
  std::vector<std::string_view> cells;
  for (std::string_view row = table.Next(); !row.empty(); row = table.Next()) {
    SplitCells(row, cells);
    if (cells.size() != schema.fields.size()) table.Fail();
    for (size_t i = 0; i < cells.size(); ++i) {
      if (!schema.fields[i].HasNames() || seen[i].contains(cells[i])) continue;
      seen[i].emplace(cells[i]);
      schema.fields[i].classes.push_back({TextOfCell(cells[i])});
    }
  }
  for (Field& field : schema.fields) {
    if (field.type == Field::Type::kClass) field.classes = GradesAmong(field.classes);
  }
}

// Holes run the other way round, and so count against it.
Level0Position CentroidOf(const WrittenOutline& outline) {
  double twice_area = 0;
  Level0Position moment;
  for (const Outline::Ring& ring : outline.rings) {
    for (size_t i = ring.first + 1; i < ring.first + ring.count; ++i) {
      const Level0Position from = outline.corners[i - 1];
      const Level0Position to = outline.corners[i];
      const double cross = from.x * to.y - to.x * from.y;
      twice_area += cross;
      moment = {moment.x + (from.x + to.x) * cross, moment.y + (from.y + to.y) * cross};
    }
  }
  return {moment.x / (3 * twice_area), moment.y / (3 * twice_area)};
}

// The origin is what lies between an object's centroid in the table and that of its outline. The median over some
// objects leaves out those that the slide's edge cuts short, and those that have only a box.
Point FindBoundsOrigin(const SlideFolder& folder, const Schema& schema) {
  constexpr size_t kSampled = 101;
  LineReader table(folder.Data(kTableName));
  table.Next();
  LineReader geojson = OpenFeatures(folder);
  RowParser rows(schema);
  Batch batch{std::vector<std::vector<double>>(schema.fields.size())};
  std::vector<double> across;
  std::vector<double> down;
  for (WrittenOutline outline; across.size() < kSampled;) {
    std::optional<std::string_view> feature = NextFeature(geojson);
    if (!feature) break;
    if (!rows.AddRow(table.Next(), Selection::All(schema), batch)) table.Fail();
    if (!TakeOutline(*feature, outline)) geojson.Fail();
    const Level0Position centroid = CentroidOf(outline);
    across.push_back(batch.columns[Schema::kX].back() - centroid.x);
    down.push_back(batch.columns[Schema::kY].back() - centroid.y);
    if (!(std::abs(across.back()) + std::abs(down.back()) < 1e9)) geojson.Fail();
  }
  if (across.empty()) return {};
  const auto median = [](std::vector<double>& values) {
    std::ranges::sort(values);
    return static_cast<int>(std::lround(values[values.size() / 2]));
  };
  return {median(across), median(down)};
}

Scale ScaleOf(const SlideRow& row, const SlideFolder& folder) {
  const double width = row.Figure("width").value_or(0);
  const double height = row.Figure("height").value_or(0);
  const double factor = std::round(row.Figure("analysis_mpp").value_or(1) / row.Figure("mpp").value_or(1));
  if (!std::ranges::all_of(std::array{width, height, factor},
                           [](double size) { return size >= 1 && size <= 1 << 20; })) {
    throw SlideError("{} does not give the slide's size and scale", folder.Summary().string());
  }
  return {{static_cast<int>(width), static_cast<int>(height)}, factor, row.Figure("mpp")};
}

}  // namespace

std::unique_ptr<ObjectSource> OpenTextObjects(const SlideFolder& folder, Schema schema) {
  return std::make_unique<TextObjects>(folder, std::move(schema));
}

Schema InferSchema(const SlideFolder& folder, const SlideRow& row) {
  Schema schema{"objects", ScaleOf(row, folder)};
  LineReader table(folder.Data(kTableName));
  const std::string_view header = table.Next();
  if (header != "id,x,y\n" && !header.starts_with("id,x,y,")) table.Fail();
  std::vector<std::string_view> names;
  SplitCells(header, names);
  for (const std::string_view name : std::span(names).subspan(schema.fields.size())) {
    schema.fields.push_back({TextOfCell(name), TypeOfColumnNamed(name)});
  }
  if (std::ranges::any_of(schema.fields, &Field::HasNames)) FindNames(table, schema);
  if (std::filesystem::exists(folder.Data(kGeoJsonName))) schema.bounds_origin = FindBoundsOrigin(folder, schema);
  return schema;
}

}  // namespace slidemill
