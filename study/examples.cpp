#include "study/examples.h"

#include <cmath>
#include <numbers>

#include "core/bytes.h"
#include "core/parallel.h"
#include "core/text.h"
#include "objects/spatial_index.h"
#include "slide/region_file.h"
#include "store/stored_objects.h"

namespace slidemill {
namespace {

// By row. An empty name is no class.
using ClassNames = std::vector<std::string_view>;

// These tell where an object lies, or what another model has made of it.
bool IsUsualFeature(const Field& field) {
  const std::string& name = field.name;
  return field.type == Field::Type::kNumber && name != "orientation_rad" && !name.starts_with("distance_to_") &&
         !name.starts_with("nearest") && !name.ends_with("_probability");
}

// What a user has drawn on one slide and given a class, in level-0 pixels.
class Annotations {
 public:
  Annotations(const Path& path, Point bounds_origin) {
    const RegionFile file = ReadFeatures(path, {}, [this](DrawnFeature feature) {
      if (!feature.fault.empty()) throw UsageError("{}", feature.fault);
      Region& region = feature.region;
      region.is_ignored = Lowercase(region.class_name) == "ignore*";
      if (feature.kind >= DrawnFeature::Kind::kTile || region.class_name.empty()) return;
      for (const Level0Position point : feature.points)
        points_.emplace_back(point, region.is_ignored ? "" : region.class_name);
      if (!region.polygons.empty()) regions_.push_back(std::move(region));
    });
    if (file.is_in_nanometres)
      throw UsageError("{} is from NDP.view; give it with --roi, and learn from region_class", file.name);
    const Point origin = file.counts_from_bounds ? bounds_origin : Point();
    const auto move = [origin](Level0Position& at) { at = {at.x + origin.x, at.y + origin.y}; };
    for (Region& region : regions_) ForEachCorner(region, move);
    for (auto& [at, name] : points_) move(at);
  }

  // A point marks the object with the nearest centroid, if it lies within that object's radius or within 4 um. It wins
  // over a region, and over a point that is farther from the object.
  ClassNames ClassesOf(const ObjectSource& source) const {
    const Schema& schema = source.schema();
    const std::optional<size_t> area = schema.Find(schema.AreaName());
    Selection selection = Selection::None(schema);
    for (const size_t field : {Schema::kX, Schema::kY, area.value_or(Schema::kX)}) selection.columns[field] = true;
    const Batch objects = source.ReadAll(selection);
    const RegionMap map(regions_, schema.scale.level0);
    std::vector<Location> centroids;
    ClassNames names(objects.size());
    for (size_t row = 0; row < objects.size(); ++row) {
      const auto [x, y] =
          centroids.emplace_back(Location{objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]});
      if (const std::optional<int> region = map.RegionAt({x, y})) names[row] = regions_[*region].class_name;
    }
    if (points_.empty() || centroids.empty()) return names;

    const double least_reach = schema.scale.level0_mpp ? 4 : 8;
    const SpatialIndex index(std::move(centroids));
    std::vector<double> marked_from(objects.size(), HUGE_VAL);
    std::vector<SpatialIndex::Match> nearest;
    for (const auto& [at, name] : points_) {
      index.FindNearest({at.x, at.y}, 1, nearest);
      const size_t row = nearest[0].point;
      const double distance = std::sqrt(nearest[0].squared_distance) * schema.scale.level0_mpp.value_or(1);
      const double reach =
          area ? std::fmax(least_reach, std::sqrt(objects.columns[*area][row] / std::numbers::pi)) : least_reach;
      if (distance > reach || distance >= marked_from[row]) continue;
      marked_from[row] = distance;
      names[row] = name;
    }
    return names;
  }

 private:
  std::vector<Region> regions_;
  std::vector<std::pair<Level0Position, std::string>> points_;
};

ClassNames ClassesInColumn(const ObjectSource& source, const std::string& column) {
  const Schema& schema = source.schema();
  const std::optional<size_t> field = schema.Find(column);
  Selection selection = Selection::None(schema);
  if (field) selection.columns[*field] = true;
  const Batch objects = source.ReadAll(selection);
  ClassNames names(objects.size());
  for (size_t row = 0; field && row < objects.size(); ++row) {
    const double index = objects.columns[*field][row];
    if (!std::isnan(index)) names[row] = schema.fields[*field].classes[static_cast<size_t>(index)].name;
  }
  return names;
}

// For each class it keeps the examples with the lowest hashes. Any thread may offer one.
class Reservoir {
 public:
  explicit Reservoir(size_t most_of_class) : most_of_class_(most_of_class) {}

  void Offer(std::string_view class_name, uint64_t hash, size_t slide, const std::vector<float>& values) {
    const std::lock_guard lock(mutex_);
    std::map<uint64_t, Example>& kept = by_class_[std::string(class_name)];
    if (kept.size() == most_of_class_ && hash > kept.rbegin()->first) return;
    kept[hash] = {slide, values};
    if (kept.size() > most_of_class_) kept.erase(std::prev(kept.end()));
  }

  std::map<std::string, std::vector<Example>> Take() {
    std::map<std::string, std::vector<Example>> examples;
    for (auto& [name, kept] : by_class_) {
      for (auto& [hash, example] : kept) examples[name].push_back(std::move(example));
    }
    return examples;
  }

 private:
  size_t most_of_class_;
  std::mutex mutex_;
  std::map<std::string, std::map<uint64_t, Example>> by_class_;
};

// Without `names`, every object is an example.
void OfferObjects(const ObjectSource& source, const std::string& id, size_t slide, const ClassNames* names,
                  const std::vector<std::string>& features, Reservoir& reservoir) {
  Selection selection = Selection::None(source.schema());
  selection.columns[Schema::kId] = true;
  std::vector<size_t> fields;
  for (const std::string& feature : features) {
    const std::optional<size_t> field = source.schema().Find(feature);
    if (!field) throw SlideError("{} lacks the column {}, which other slides have", id, feature);
    selection.columns[fields.emplace_back(*field)] = true;
  }
  size_t rows_before = 0;
  std::vector<float> values(fields.size());
  source.ForEachBatch(selection, [&](const Batch& batch) {
    for (size_t row = 0; row < batch.size(); ++row) {
      const std::string_view name = names != nullptr ? (*names)[rows_before + row] : "";
      if (names != nullptr && name.empty()) continue;
      std::ranges::transform(fields, values.begin(),
                             [&](size_t field) { return static_cast<float>(batch.columns[field][row]); });
      if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) continue;
      reservoir.Offer(name, Hash(id + std::string(BytesOf(batch.columns[Schema::kId][row]))), slide, values);
    }
    rows_before += batch.size();
  });
}

std::vector<std::string> ChooseFeatures(const Schema& schema, std::vector<std::string> wanted) {
  for (const std::string& name : wanted) {
    if (schema.fields[schema.Require(name)].HasNames())
      throw UsageError("--features takes columns of numbers, but {} holds classes", name);
  }
  if (!wanted.empty()) return wanted;
  for (const Field& field : schema.fields) {
    if (IsUsualFeature(field)) wanted.push_back(field.name);
  }
  if (wanted.empty()) throw UsageError("the objects have no features to learn from; run `measure` on them first");
  return wanted;
}

void RequireColumnOfNames(const StoredStudy& study, const std::vector<size_t>& slides, const std::string& column) {
  std::vector<std::string> known = study.column_names;
  for (const size_t slide : slides) {
    for (const Field& field : SchemaOfStored(study.folder.Slide(study.slides[slide].id)).fields) {
      if (field.HasNames() && field.name == column) return;
      if (field.HasNames() && std::ranges::count(known, field.name) == 0) known.push_back(field.name);
    }
  }
  throw UsageError(
      "--annotations takes a column of the manifest that names files, or a column of classes, but not \"{}\"; {}",
      column, Suggest(column, known));
}

// It is empty for a slide that has none.
std::vector<Path> LocateAnnotations(const StoredStudy& study, size_t column) {
  std::vector<Path> files;
  for (const StoredSlide& slide : study.slides) {
    const std::string& written = slide.cells[column];
    const std::vector<Path> found = study.Locate(written);
    if (found.empty() && !IsMissing(written))
      throw UsageError("the annotations of {} are not found: {}", slide.id, written);
    files.push_back(found.empty() ? Path() : found[0]);
  }
  return files;
}

}  // namespace

Examples GatherExamples(const StoredStudy& study, const std::optional<std::string>& annotations,
                        std::vector<std::string> features, size_t most_of_class) {
  std::vector<size_t> slides;
  for (size_t slide = 0; slide < study.slides.size(); ++slide) {
    const auto& [id, row, path, cells] = study.slides[slide];
    if (row.HasResults()) slides.push_back(slide);
    if (!row.HasResults()) log::Warning("{} is {}, and is left out", id, NameOf(row.status));
  }
  if (slides.empty()) throw UsageError("no slide in {} has results", study.folder.path.string());
  const Schema schema = SchemaOfStored(study.folder.Slide(study.slides[slides[0]].id));
  Examples examples{ChooseFeatures(schema, std::move(features))};
  std::ranges::copy_if(examples.features, std::back_inserter(examples.over_glass),
                       [&](const std::string& name) { return schema.fields[schema.Require(name)].is_over_glass; });
  std::vector<Path> files;
  if (const std::optional<size_t> column = annotations ? study.FindColumn(*annotations) : std::nullopt) {
    files = LocateAnnotations(study, *column);
    std::erase_if(slides, [&](size_t slide) { return files[slide].empty(); });
  } else if (annotations) {
    RequireColumnOfNames(study, slides, *annotations);
  }

  Reservoir reservoir(most_of_class);
  SlideCounter counter("reading", slides.size());
  ForEachPiece(slides.size(), 1, [&](size_t i, size_t /*first*/, size_t /*count*/) {
    const std::string& id = study.slides[slides[i]].id;
    const std::unique_ptr<ObjectSource> source = OpenStoredObjects(study.folder.Slide(id));
    std::optional<Annotations> drawn;
    ClassNames names;
    if (!files.empty()) {
      names = drawn.emplace(files[slides[i]], source->schema().bounds_origin).ClassesOf(*source);
    } else if (annotations) {
      names = ClassesInColumn(*source, *annotations);
    }
    OfferObjects(*source, id, slides[i], annotations ? &names : nullptr, examples.features, reservoir);
    counter.CountOne();
  });
  examples.by_class = reservoir.Take();
  return examples;
}

}  // namespace slidemill
