#include "study/fit/examples.h"

#include <cmath>

#include "core/bytes.h"
#include "core/parallel.h"
#include "core/text.h"
#include "objects/feature_table.h"
#include "results/drawings.h"
#include "results/readers/stored_objects.h"

namespace slidemill {
namespace {

// By row. An empty name is no class.
using ClassNames = std::vector<std::string_view>;

// The others tell where an object lies, or what another model has made of it.
bool IsUsualFeature(const Field& field) {
  const std::string& name = field.name;
  const auto starts = [&](const char* start) { return name.starts_with(start); };
  return field.type == Field::Type::kNumber && name != "orientation_rad" && !name.ends_with("_probability") &&
         !name.ends_with("_reference") &&
         std::ranges::none_of(std::array{"distance_to_", "nearest", "enrichment_"}, starts);
}

// A point wins over a region.
ClassNames ClassesOfDrawn(const ObjectSource& source, const Annotations& drawn) {
  const Schema& schema = source.schema();
  const std::optional<size_t> area = schema.Find(schema.AreaName());
  Selection selection = Selection::None(schema);
  for (const size_t field : {Schema::kX, Schema::kY, area.value_or(Schema::kX)}) selection.columns[field] = true;
  const Batch objects = source.ReadAll(selection);
  const RegionMap map(drawn.regions, schema.scale.level0);
  std::vector<Location> centroids;
  ClassNames names(objects.size());
  for (size_t row = 0; row < objects.size(); ++row) {
    const auto [x, y] =
        centroids.emplace_back(Location{objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]});
    if (const std::optional<int> region = map.RegionAt({x, y})) names[row] = drawn.regions[*region].class_name;
  }
  if (drawn.marks.empty()) return names;
  const auto area_of = [&](size_t row) { return area ? objects.columns[*area][row] : kUndefined; };
  for (const auto& [row, mark] : MatchMarks(drawn.marks, SpatialIndex(std::move(centroids)), area_of, schema.scale))
    names[row] = mark->class_name != kIgnoreClass ? std::string_view(mark->class_name) : "";
  return names;
}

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

// For each class it keeps the objects with the lowest hashes. Any thread may offer some.
class Reservoir {
 public:
  explicit Reservoir(size_t most_of_class) : most_of_class_(most_of_class) {}

  // Without names, every object is offered.
  void Offer(const StoredSlide& slide, size_t index, const ClassNames* names) {
    const std::lock_guard lock(mutex_);
    for (size_t row = 0; row < (names != nullptr ? names->size() : slide.row.objects.value_or(0)); ++row) {
      const std::string_view name = names != nullptr ? (*names)[row] : "";
      if (names != nullptr && name.empty()) continue;
      auto& kept = by_class_[std::string(name)];
      const uint64_t hash = Hash(slide.id + std::string(BytesOf(row)));
      if (kept.size() == most_of_class_ && hash > kept.rbegin()->first) continue;
      kept[hash] = {index, row};
      if (kept.size() > most_of_class_) kept.erase(std::prev(kept.end()));
    }
  }

  // The class of each object that is kept, by slide and by row.
  std::map<size_t, std::map<size_t, std::string_view>> BySlide() const {
    std::map<size_t, std::map<size_t, std::string_view>> chosen;
    for (const auto& [name, kept] : by_class_) {
      for (const auto& [hash, object] : kept) chosen[object.first][object.second] = name;
    }
    return chosen;
  }

 private:
  size_t most_of_class_;
  std::mutex mutex_;
  std::map<std::string, std::map<uint64_t, std::pair<size_t, size_t>>> by_class_;
};

std::vector<std::string> UsualFeatures(const Schema& schema) {
  std::vector<std::string> features;
  for (const Field& field : schema.fields) {
    if (IsUsualFeature(field)) features.push_back(field.name);
  }
  if (features.empty()) throw UsageError("the objects have no features to learn from; run `measure` on them first");
  return features;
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

// There is none for a column of the objects. A slide without annotations has an empty path.
std::vector<Path> LocateAnnotations(const StoredStudy& study, const std::string& annotations) {
  const std::optional<size_t> column = study.FindColumn(annotations);
  if (!column && annotations != kDrawnMarks) return {};
  std::vector<Path> files;
  for (const StoredSlide& slide : study.slides) {
    const std::string written = column ? slide.cells[*column] : "";
    const std::vector<Path> found = study.Locate(written);
    if (found.empty() && !IsMissing(written))
      throw UsageError("the annotations of {} are not found: {}", slide.id, written);
    files.push_back(found.empty() ? Path() : found[0]);
    if (const Path drawn = DrawnFile(study.folder.Slide(slide.id), kDrawnMarks); !column && IsOccupied(drawn))
      files.back() = drawn;
  }
  return files;
}

void ReadExamples(const StoredStudy& study, const Reservoir& reservoir, Examples& examples) {
  const auto by_slide = reservoir.BySlide();
  std::vector<std::vector<std::pair<std::string_view, Example>>> read(study.slides.size());
  SlideCounter counter("reading", by_slide.size());
  ForEachPiece(study.slides.size(), 1, [&](size_t slide, size_t /*first*/, size_t /*count*/) {
    if (!by_slide.contains(slide)) return;
    const std::string& id = study.slides[slide].id;
    const std::unique_ptr<ObjectSource> source = OpenStoredObjects(study.folder.Slide(id));
    try {
      FeatureTable::FieldsOf(examples.features, source->schema());
    } catch (const UsageError& error) {
      throw SlideError("{} lacks the column that other slides have: {}", id, error.what());
    }
    std::vector<size_t> rows;
    for (const auto& [row, name] : by_slide.at(slide)) rows.push_back(row);
    const FeatureTable table(examples.features, *source, &rows);
    for (size_t i = 0; i < table.size(); ++i) {
      Example example{slide, std::vector<float>(examples.features.size())};
      if (table.Read(i, example.values)) read[slide].emplace_back(by_slide.at(slide).at(rows[i]), std::move(example));
    }
    counter.CountOne();
  });

  // The order of the manifest makes no difference.
  std::map<std::string_view, size_t> by_id;
  for (const auto& [slide, chosen] : by_slide) by_id[study.slides[slide].id] = slide;
  for (const auto& [id, slide] : by_id) {
    for (auto& [name, example] : read[slide]) examples.by_class[std::string(name)].push_back(std::move(example));
  }
}

std::vector<size_t> SlidesToLearnFrom(const StoredStudy& study) {
  std::vector<size_t> slides;
  for (size_t slide = 0; slide < study.slides.size(); ++slide) {
    const auto& [id, row, path, cells] = study.slides[slide];
    if (row.HasResults()) {
      slides.push_back(slide);
    } else {
      log::Warning("{} is {}, and is left out", id, NameOf(row.status));
    }
  }
  return slides;
}

}  // namespace

Schema SchemaOfStudy(const StoredStudy& study) {
  const auto first =
      std::ranges::find_if(study.slides, [](const StoredSlide& slide) { return slide.row.HasResults(); });
  if (first == study.slides.end()) throw UsageError("no slide in {} has results", study.folder.path.string());
  return SchemaOfStored(study.folder.Slide(first->id));
}

std::vector<std::string> FeaturesForMarks(const Schema& schema) {
  std::vector<std::string> features = UsualFeatures(schema);
  const auto is_plain = [](const std::string& name) {
    const auto starts = [&](const char* start) { return name.starts_with(start); };
    return (name.ends_with("_mean") && !starts("gray_")) ||
           std::ranges::any_of(std::array{"area_", "minor_axis_", "eccentricity", "solidity", "hematoxylin_std"},
                               starts);
  };
  if (std::ranges::any_of(features, is_plain)) std::erase_if(features, std::not_fn(is_plain));
  for (const Field& field : schema.fields) {
    for (const ObjectClass& one : field.classes) {
      const std::string name = field.name + "=" + one.name;
      if (field.name == kCellTypeField || (field.name == kCompartmentField && one.name == kEpitheliumClass))
        features.push_back(name);
      if (field.name == kCellTypeField) features.push_back(std::string(FeatureTable::kAround) + name);
    }
  }
  features.emplace_back(FeatureTable::kSpacing);
  return features;
}

std::vector<std::string> FeaturesOfNeighbourhoods(const Schema& schema) {
  const std::optional<size_t> shown = schema.FindClass();
  if (!shown) throw UsageError("--neighborhoods needs objects with classes, such as those of `cells` or `classify`");
  std::vector<std::string> features;
  for (const ObjectClass& one : schema.fields[*shown].classes)
    features.push_back(fmt::format("{}{}={}", FeatureTable::kAround, schema.fields[*shown].name, one.name));
  return features;
}

Examples GatherExamples(const StoredStudy& study, ExampleRequest request) {
  std::vector<size_t> slides = SlidesToLearnFrom(study);
  const Schema schema = SchemaOfStudy(study);
  for (const std::string& name : request.features) {
    if (schema.Find(name) && schema.fields[schema.Require(name)].HasNames())
      throw UsageError("--features takes columns of numbers, but {} holds classes", name);
  }
  FeatureTable::FieldsOf(request.features, schema);
  const std::vector<Path> files =
      request.annotations ? LocateAnnotations(study, *request.annotations) : std::vector<Path>();
  if (!files.empty()) std::erase_if(slides, [&](size_t slide) { return files[slide].empty(); });
  if (files.empty() && request.annotations) RequireColumnOfNames(study, slides, *request.annotations);

  Reservoir reservoir(request.most_of_class);
  std::atomic<bool> has_only_points = !files.empty();
  ForEachPiece(slides.size(), 1, [&](size_t i, size_t /*first*/, size_t /*count*/) {
    const StoredSlide& slide = study.slides[slides[i]];
    if (!request.annotations) return reservoir.Offer(slide, slides[i], nullptr);
    const std::unique_ptr<ObjectSource> source = OpenStoredObjects(study.folder.Slide(slide.id));
    Annotations drawn =
        files.empty() ? Annotations() : ReadAnnotations(files[slides[i]], source->schema().bounds_origin);
    std::erase_if(drawn.regions, [](const Region& region) { return region.class_name.empty(); });
    std::erase_if(drawn.marks, [](const Mark& mark) { return mark.class_name.empty(); });
    for (Region& region : drawn.regions) region.is_ignored = region.class_name == kIgnoreClass;
    if (!std::ranges::all_of(drawn.regions, &Region::is_ignored)) has_only_points = false;
    const ClassNames names =
        files.empty() ? ClassesInColumn(*source, *request.annotations) : ClassesOfDrawn(*source, drawn);
    reservoir.Offer(slide, slides[i], &names);
  });

  Examples examples{.features = std::move(request.features), .are_marks = has_only_points};
  if (examples.features.empty())
    examples.features = examples.are_marks ? FeaturesForMarks(schema) : UsualFeatures(schema);
  std::ranges::copy_if(examples.features, std::back_inserter(examples.over_glass), [&](const std::string& name) {
    return schema.fields[schema.Find(name).value_or(Schema::kId)].is_over_glass;
  });
  ReadExamples(study, reservoir, examples);
  return examples;
}

}  // namespace slidemill
