#include "store/outline_file.h"

#include <cmath>
#include <set>

#include "core/url.h"
#include "objects/classes.h"
#include "objects/rasterizer.h"
#include "objects/wkb.h"
#include "slide/region_file.h"
#include "store/json.h"
#include "store/parquet_objects.h"

namespace slidemill {
namespace {

enum OutlineField : uint8_t { kSourceIdField = 3, kAreaField, kClassField };

class OutlineCollector {
 public:
  OutlineCollector(const Scale& scale, MemoryLimit memory) : rasterizer_(scale), memory_(memory) {}

  // An outline that is passed over still counts for the numbers of the later ones.
  void Add(const std::vector<Region::Polygon>& polygons, std::string_view class_name) {
    constexpr size_t kMostClasses = 1000;
    rasterizer_.Add(polygons);
    memory_.Require(2 * rasterizer_.bytes(), "reading the outlines");
    with_polygons_ += polygons.empty() ? 0 : 1;
    const bool has_class = !class_name.empty() && !polygons.empty();
    classes_.push_back(has_class ? &*names_.emplace(class_name).first : nullptr);
    if (names_.size() > kMostClasses)
      throw SlideError("the outlines have more than the limit of {} classes", kMostClasses);
  }

  ImportedOutlines Finish(const std::string& name, Schema schema) && {
    auto [batch, numbers, overlapped] = std::move(rasterizer_).Finish();
    if (with_polygons_ > 0 && batch.size() == 0)
      throw SlideError("no outline of {} covers a pixel of the slide; they must be in pixels of level 0", name);
    if (with_polygons_ == 0 && !classes_.empty()) throw SlideError("{} has no polygons", name);
    const std::vector<std::string> sorted(names_.begin(), names_.end());
    schema.fields[kClassField].classes = WithColors(sorted);
    batch.columns.resize(schema.fields.size());
    for (size_t row = 0; row < batch.size(); ++row) {
      PixelSums sums;
      for (const Run& run : batch.RunsOf(row)) sums.Add(run.box());
      const std::string* class_name = classes_[numbers[row]];
      batch.columns[Schema::kX].push_back(schema.scale.CentroidOf(sums).x);
      batch.columns[Schema::kY].push_back(schema.scale.CentroidOf(sums).y);
      batch.columns[kSourceIdField].push_back(numbers[row] + 1);
      batch.columns[kAreaField].push_back(schema.AreaOf(sums.area));
      batch.columns[kClassField].push_back(
          class_name != nullptr ? static_cast<double>(std::ranges::lower_bound(sorted, *class_name) - sorted.begin())
                                : kUndefined);
    }
    NumberRows(batch, 0);
    for (size_t field = 0; field < schema.fields.size(); ++field)
      RoundValues(schema.fields[field], batch.columns[field]);

    ImportedOutlines imported;
    if (overlapped > 0)
      imported.warnings.push_back(
          fmt::format("{} outline(s) overlap earlier ones, and lose the pixels that they share", overlapped));
    if (const size_t lost = classes_.size() - batch.size(); lost > 0) {
      imported.warnings.push_back(
          fmt::format("{} of the {} feature(s) in {} are left out, as annotations around cells, as points or lines, or "
                      "for having no pixel of their own",
                      lost, classes_.size(), name));
    }
    imported.objects = std::make_shared<ObjectsInMemory>(std::move(schema), std::move(batch));
    return imported;
  }

 private:
  Rasterizer rasterizer_;
  MemoryLimit memory_;
  std::set<std::string> names_;
  std::vector<const std::string*> classes_;  // by outline
  int64_t with_polygons_ = 0;
};

// QuPath exports the annotations around cells with them. Those are no objects, unless the file has nothing else.
OutlineCollector ReadGeoJsonOutlines(const Path& path, const Scale& scale, Point bounds_origin,
                                     MemoryLimit memory) try {
  std::optional<OutlineCollector> outlines(std::in_place, scale, memory);
  int64_t count = 0;
  bool has_detections = false;
  const RegionFile file = ReadFeatures(path, memory, [&](DrawnFeature feature) {
    if (feature.is_detection && !std::exchange(has_detections, true)) {
      outlines.emplace(scale, memory);
      for (int64_t i = 0; i < count; ++i) outlines->Add({}, "");
    }
    ++count;
    if (has_detections && !feature.is_detection) return outlines->Add({}, "");
    ForEachCorner(feature.region, [=](Level0Position& corner) {
      corner = {corner.x + bounds_origin.x, corner.y + bounds_origin.y};
    });
    outlines->Add(feature.region.polygons, feature.region.class_name);
  });
  if (!file.counts_from_bounds)
    throw SlideError("{} is XML, but objects must be GeoJSON or GeoParquet", WithoutSecrets(path.native()));
  return std::move(*outlines);
} catch (const UsageError& error) {
  throw SlideError("{}", error.what());
}

// Our own file says which column is the class.
std::optional<int> ColumnOfClass(const ParquetReader& file) {
  const std::vector<ParquetColumn> columns = file.Columns();
  std::vector<std::string> names(kKeysOfClass.begin(), kKeysOfClass.end());
  if (const std::string own = file.Metadata(kParquetKey); !own.empty()) {
    const std::optional<Schema> schema = SchemaFrom(Json::parse(own).at("schema"));
    if (schema && schema->FindClass()) names.insert(names.begin(), schema->fields[*schema->FindClass()].name);
  }
  for (const std::string& name : names) {
    const auto found = std::ranges::find(columns, name, &ParquetColumn::name);
    const bool is_readable = found != columns.end() &&
                             (found->type == ParquetColumn::Type::kText || found->type == ParquetColumn::Type::kWhole);
    if (is_readable) return found - columns.begin();
  }
  return std::nullopt;
}

std::vector<std::string> ReadClassNames(ParquetReader& file, int group, int column) {
  std::vector<std::string> names;
  if (file.Columns()[column].type == ParquetColumn::Type::kText) {
    file.ReadTexts(group, column, [&](std::string_view name) { names.emplace_back(name); });
    return names;
  }
  std::vector<double> numbers;
  file.ReadNumbers(group, column, numbers);
  for (const double number : numbers) names.push_back(std::isnan(number) ? "" : fmt::format("{}", number));
  return names;
}

OutlineCollector ReadParquetOutlines(const Path& path, const Scale& scale, MemoryLimit memory) try {
  const LocalFile local(path);
  const std::unique_ptr<ParquetReader> file = Arrow().open_file(local.path());
  const std::string geo = file->Metadata("geo");
  const std::string name = geo.empty() ? "geometry" : Json::parse(geo).at("primary_column");
  const std::vector<ParquetColumn> columns = file->Columns();
  const auto geometry = std::ranges::find(columns, ParquetColumn{name, ParquetColumn::Type::kBytes});
  if (geometry == columns.end()) throw SlideError("it has no column \"{}\" of geometries in WKB", name);
  const std::optional<int> class_column = ColumnOfClass(*file);
  OutlineCollector outlines(scale, memory);
  for (int group = 0; group < file->RowGroups(); ++group) {
    const std::vector<std::string> names =
        class_column ? ReadClassNames(*file, group, *class_column) : std::vector<std::string>();
    size_t row = 0;
    file->ReadTexts(group, static_cast<int>(geometry - columns.begin()), [&](std::string_view bytes) {
      Region outline{.polygons = bytes.empty() ? std::vector<Region::Polygon>() : PolygonsInWkb(bytes)};
      ForEachCorner(outline, [](Level0Position corner) {
        if (!(std::abs(corner.x) + std::abs(corner.y) < 1e9)) throw SlideError("a corner is not in pixels");
      });
      outlines.Add(outline.polygons, class_column ? names.at(row++) : "");
    });
  }
  return outlines;
} catch (const std::exception& error) {
  throw SlideError("{} cannot be used as objects: {}", WithoutSecrets(path.native()), Trim(error.what()));
}

}  // namespace

Schema SchemaOfOutlines(const Scale& scale) {
  Schema schema{"objects", scale};
  schema.fields.insert(
      schema.fields.end(),
      {{"source_id", Field::Type::kWhole}, {schema.AreaName()}, {kImportedClassField, Field::Type::kClass}});
  return schema;
}

ImportedOutlines ReadOutlineFile(const Path& path, const Scale& scale, Point bounds_origin, MemoryLimit memory) {
  Schema schema = SchemaOfOutlines(scale);
  schema.bounds_origin = bounds_origin;
  OutlineCollector outlines = FileStartsWith(path, "PAR1") ? ReadParquetOutlines(path, scale, memory)
                                                           : ReadGeoJsonOutlines(path, scale, bounds_origin, memory);
  return std::move(outlines).Finish(Path(WithoutSecrets(path.native())).filename(), std::move(schema));
}

}  // namespace slidemill
