#include "results/readers/outline_file.h"

#include <cmath>
#include <set>

#include "core/url.h"
#include "input/annotations/region_file.h"
#include "input/annotations/spatial_data.h"
#include "objects/classes.h"
#include "objects/rasterizer.h"
#include "objects/wkb.h"
#include "results/json.h"
#include "results/readers/parquet_objects.h"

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
    for (const Region::Polygon& polygon : polygons) {
      for (const auto [x, y] : polygon[0]) farthest_ = {std::max(farthest_.x, x), std::max(farthest_.y, y)};
    }
    with_polygons_ += polygons.empty() ? 0 : 1;
    const bool has_class = !class_name.empty() && !polygons.empty();
    classes_.push_back(has_class ? &*names_.emplace(class_name).first : nullptr);
    if (names_.size() > kMostClasses)
      throw SlideError("the outlines have more than the limit of {} classes", kMostClasses);
  }

  void AddFaulty(const std::string& fault) {
    if (first_fault_.empty()) first_fault_ = fault;
    Add({}, "");
  }

  ImportedOutlines Finish(const std::string& name, Schema schema) && {
    auto [batch, numbers, overlapped] = std::move(rasterizer_).Finish();
    if (with_polygons_ > 0 && batch.size() == 0)
      throw SlideError("no outline of {} covers a pixel of the slide; they must be in pixels of level 0", name);
    if (with_polygons_ == 0 && !classes_.empty())
      throw SlideError("{}", first_fault_.empty() ? name + " has no polygons" : first_fault_);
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
          fmt::format("{} of the {} feature(s) in {} are left out, as annotations or tiles around cells, as those of "
                      "another plane, as points or lines, or for having no pixel of their own{}{}",
                      lost, classes_.size(), name, first_fault_.empty() ? "" : "; ", first_fault_));
    }
    if (SeemsToBeInMicrons(schema.scale)) {
      imported.warnings.push_back(fmt::format(
          "the outlines of {} end where the slide would if they were in microns; they must be in pixels of level 0",
          name));
    }
    imported.objects = std::make_shared<ObjectsInMemory>(std::move(schema), std::move(batch));
    return imported;
  }

 private:
  bool SeemsToBeInMicrons(const Scale& scale) const {
    constexpr int64_t kFewest = 20;
    const double mpp = scale.level0_mpp.value_or(1);
    const auto ends_there = [mpp](double farthest, int side) {
      return farthest > 0.85 * side * mpp && farthest < 1.01 * side * mpp;
    };
    return with_polygons_ >= kFewest && std::abs(mpp - 1) > 0.2 && ends_there(farthest_.x, scale.level0.width) &&
           ends_there(farthest_.y, scale.level0.height);
  }

  Rasterizer rasterizer_;
  MemoryLimit memory_;
  std::set<std::string> names_;
  std::vector<const std::string*> classes_;  // by outline
  int64_t with_polygons_ = 0;
  Level0Position farthest_;
  std::string first_fault_;
};

// Only the features of the highest rank in a file are its objects. QuPath exports annotations and tiles with the cells
// in them. It names no plane for the first, and other tools for none at all.
int RankOf(const DrawnFeature& feature, const OutlineChoice& choice) {
  using enum DrawnFeature::Kind;
  const auto [z_plane, time_point] = feature.plane;
  const bool is_here =
      z_plane == choice.z_plane.value_or(z_plane) && time_point == choice.time_point.value_or(time_point);
  if (!is_here && feature.plane != std::pair(0, 0)) return -1;
  return 2 * (feature.kind == kDetection ? 2 : feature.kind == kTile ? 1 : 0) + (is_here ? 1 : 0);
}

// HoVer-Net counts the pixels of the magnification at which it has worked, where 40 times are about 0.25 um.
double PixelsPerUnit(const DrawnFeature& feature, const Scale& scale) {
  if (!feature.magnification || *feature.magnification < 1 || !scale.level0_mpp) return 1;
  return std::exp2(std::round(std::log2(10 / *feature.magnification / *scale.level0_mpp)));
}

OutlineCollector ReadGeoJsonOutlines(const Path& path, const Scale& scale, Point bounds_origin,
                                     const OutlineChoice& choice, MemoryLimit memory) try {
  std::optional<OutlineCollector> outlines(std::in_place, scale, memory);
  int64_t count = 0;
  int highest_rank = 0;
  const RegionFile file = ReadFeatures(path, memory, [&](DrawnFeature feature) {
    const int rank = RankOf(feature, choice);
    if (rank > highest_rank) {
      highest_rank = rank;
      outlines.emplace(scale, memory);
      for (int64_t i = 0; i < count; ++i) outlines->Add({}, "");
    }
    Region& region = feature.region;
    if (rank < highest_rank) region.polygons.clear();
    if (rank == highest_rank && choice.wants_nuclei && !feature.nucleus.empty())
      region.polygons = std::move(feature.nucleus);
    ForEachCorner(region, [=, unit = PixelsPerUnit(feature, scale)](Level0Position& corner) {
      corner = {corner.x * unit + bounds_origin.x, corner.y * unit + bounds_origin.y};
    });
    if (!feature.is_collection || region.polygons.empty()) {
      ++count;
      return feature.fault.empty() ? outlines->Add(region.polygons, region.class_name)
                                   : outlines->AddFaulty(feature.fault);
    }
    for (const Region::Polygon& part : region.polygons) outlines->Add({part}, region.class_name);
    count += std::ssize(region.polygons);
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
    file.ReadTexts(group, column, [&](std::string_view name) { names.push_back(ClassInText(name)); });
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
  const Affine to_pixels = TransformOfShapes(path);
  OutlineCollector outlines(scale, memory);
  for (int group = 0; group < file->RowGroups(); ++group) {
    const std::vector<std::string> names =
        class_column ? ReadClassNames(*file, group, *class_column) : std::vector<std::string>();
    size_t row = 0;
    file->ReadTexts(group, static_cast<int>(geometry - columns.begin()), [&](std::string_view bytes) {
      const std::string_view class_name = class_column ? std::string_view(names.at(row++)) : "";
      Region outline;
      try {
        if (!bytes.empty()) outline.polygons = PolygonsInWkb(bytes);
        std::erase_if(outline.polygons, [](const Region::Polygon& polygon) { return polygon.empty(); });
        ForEachCorner(outline, [&](Level0Position& corner) {
          corner = to_pixels.Apply(corner);
          if (!(std::abs(corner.x) + std::abs(corner.y) < 1e9)) throw SlideError("a corner is not in pixels");
        });
      } catch (const SlideError& error) {
        return outlines.AddFaulty(fmt::format("{}: {}", WithoutSecrets(path.native()), error.what()));
      }
      outlines.Add(outline.polygons, class_name);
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

ImportedOutlines ReadOutlineFile(const Path& path, const Scale& scale, Point bounds_origin, const OutlineChoice& choice,
                                 MemoryLimit memory) {
  Schema schema = SchemaOfOutlines(scale);
  schema.bounds_origin = bounds_origin;
  OutlineCollector outlines = FileStartsWith(path, "PAR1")
                                  ? ReadParquetOutlines(path, scale, memory)
                                  : ReadGeoJsonOutlines(path, scale, bounds_origin, choice, memory);
  return std::move(outlines).Finish(Path(WithoutSecrets(path.native())).filename(), std::move(schema));
}

}  // namespace slidemill
