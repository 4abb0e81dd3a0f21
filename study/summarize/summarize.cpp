#include "study/summarize/summarize.h"

#include <cmath>
#include <set>

#include "core/csv_cell.h"
#include "core/encoding.h"
#include "core/parallel.h"
#include "results/readers/stored_objects.h"
#include "results/summary/summary_file.h"
#include "study/summarize/group_figures.h"
#include "study/summarize/sample.h"
#include "study/summarize/summary_table.h"

namespace slidemill {
namespace {

using Names = std::vector<std::string>;

// All threads together hold about so many values at a time.
constexpr int64_t kMostValuesHeld = 24'000'000;

struct Key {
  enum class Kind : uint8_t {
    kId,
    kManifest,
    kClass,  // A kind of object, which may be anywhere in the tissue.
    kPlace,  // A region, a band or a compartment, which has an area of its own.
  };

  std::string name;
  Kind kind;
  size_t column = 0;  // of the manifest
  bool is_across = false;
  std::map<std::string, size_t> ranks;  // of its classes, in the order in which the slides list them

  bool IsOfObjects() const { return kind == Kind::kClass || kind == Kind::kPlace; }
};

struct Group {
  GroupCounts counts;
  std::vector<Sample> samples;  // of the features that are being read
  Names feature_cells;
};

// The slides that agree in all keys of slides, and their objects by the other keys.
struct Pool {
  std::vector<size_t> slides;
  std::map<Names, Group> groups;
};

// A slide without objects can still be summed up by its regions.
Schema SchemaOfRegions(const Summary& summary) {
  Schema schema;
  if (summary.regions.empty()) return schema;
  for (const auto& [column, key] :
       {std::pair(kRegionField, &RegionSummary::name), {kRegionClassField, &RegionSummary::class_name}}) {
    Field& field = schema.fields.emplace_back(Field{column, Field::Type::kText});
    for (const RegionSummary& region : summary.regions) field.classes.push_back({region.*key});
  }
  return schema;
}

class Summarizer {
 public:
  Summarizer(const StoredStudy& study, const SummaryRequest& request)
      : study_(study), request_(request), schemas_(study.slides.size()) {
    for (size_t slide = 0; slide < schemas_.size(); ++slide) {
      if (!IsPooled(slide)) continue;
      schemas_[slide] =
          HasOnlyMask(slide) ? SchemaOfRegions(RequireSummary(FolderOf(slide))) : SchemaOfStored(FolderOf(slide));
      if (study.set.empty()) figures_.AddSlide(study.slides[slide].row);
    }
    Names keys = request.by;
    keys.insert(keys.end(), request.across.begin(), request.across.end());
    Names of_objects;
    for (const std::string& name : keys) {
      if (std::ranges::count(keys_, name, &Key::name) > 0) throw UsageError("the keys name {} twice", name);
      keys_.push_back(FindKey(name));
      keys_.back().is_across = keys_.size() > request.by.size();
      if (keys_.back().kind == Key::Kind::kManifest) WarnOfSpellings(keys_.back());
      if (keys_.back().IsOfObjects()) object_keys_.push_back(keys_.back());
      if (keys_.back().IsOfObjects()) of_objects.push_back(name);
    }
    for (const Schema& schema : schemas_) figures_.AddClassesOf(schema, of_objects);
    ChooseFeatures(request.features);
    WarnOfMissingFeatures();
  }

  std::string Run(int threads) const {
    std::map<Names, Pool> pools;
    for (size_t slide = 0; slide < schemas_.size(); ++slide) pools[KeysOfSlide(slide)].slides.push_back(slide);
    std::vector<std::pair<const Names, Pool>*> in_order;
    for (auto& entry : pools) in_order.push_back(&entry);
    std::vector<std::vector<SummaryGroup>> described(pools.size());
    SlideCounter counter("summarizing", schemas_.size());
    const int64_t most_values = kMostValuesHeld / std::min<int64_t>(threads, std::ssize(pools));
    ForEachPiece(pools.size(), 1, [&](size_t i, size_t /*first*/, size_t /*count*/) {
      Pool pool = std::move(in_order[i]->second);
      Fill(pool, most_values, counter);
      described[i] = Describe(in_order[i]->first, pool);
    });
    std::vector<SummaryGroup> groups;
    for (std::vector<SummaryGroup>& some : described) std::ranges::move(some, std::back_inserter(groups));
    return FormatSummary(study_, request_, FigureNames(), groups);
  }

 private:
  bool IsPooled(size_t slide) const { return study_.slides[slide].row.HasResults(); }
  SlideFolder FolderOf(size_t slide) const {
    return FolderOfSet(study_.folder.Slide(study_.slides[slide].id), study_.set);
  }
  bool HasOnlyMask(size_t slide) const {
    const SlideRow& row = study_.slides[slide].row;
    return study_.set.empty() && !row.objects && MaskArea::IsAmong(row.optional_figures);
  }

  // The names of the objects' columns, over all slides, for which `is_wanted` holds.
  Names ColumnsThat(const std::function<bool(const Field&)>& is_wanted) const {
    Names names;
    for (const Schema& schema : schemas_) {
      for (const Field& field : schema.fields) {
        if (is_wanted(field) && std::ranges::count(names, field.name) == 0) names.push_back(field.name);
      }
    }
    return names;
  }

  // The objects' column comes before the manifest's of the same name, which is still there as manifest_NAME.
  Key FindKey(const std::string& name) const {
    if (name == "id") return {name, Key::Kind::kId};
    std::optional<Key> key;
    for (const Schema& schema : schemas_) {
      const std::optional<size_t> field = schema.Find(name);
      if (!field || !schema.fields[*field].HasNames()) continue;
      if (!key) key = {name, schema.fields[*field].type == Field::Type::kClass ? Key::Kind::kClass : Key::Kind::kPlace};
      for (const ObjectClass& one : schema.fields[*field].classes) key->ranks.try_emplace(one.name, key->ranks.size());
    }
    if (key) return *key;
    std::optional<size_t> column = study_.FindColumn(name);
    if (!column && name.starts_with("manifest_")) column = study_.FindColumn(name.substr(name.find('_') + 1));
    if (column) return {name, Key::Kind::kManifest, *column};
    Names known = ColumnsThat(&Field::HasNames);
    known.insert(known.begin(), study_.column_names.begin(), study_.column_names.end());
    known.insert(known.begin(), "id");
    throw UsageError("--by and --across take id, a column of the manifest or a column of classes, but not \"{}\"; {}",
                     name, Suggest(name, known));
  }

  void ChooseFeatures(const Names& wanted) {
    if (wanted == Names{"all"}) {
      features_ = ColumnsThat(
          [](const Field& field) { return field.type == Field::Type::kNumber || field.name.starts_with("neighbors"); });
      return;
    }
    const Names known = ColumnsThat(std::not_fn(&Field::HasNames));
    for (const std::string& name : wanted) {
      if (std::ranges::count(known, name) == 0)
        throw UsageError("--features: the objects have no column of numbers \"{}\"; {}", name, Suggest(name, known));
      if (std::ranges::count(features_, name) == 0) features_.push_back(name);
    }
  }

  void WarnOfMissingFeatures() const {
    for (const std::string& name : features_) {
      for (size_t slide = 0; slide < schemas_.size(); ++slide) {
        if (!IsPooled(slide) || schemas_[slide].Find(name)) continue;
        return log::Warning("{} has no column {}; a feature's statistics are of the slides that have it",
                            study_.slides[slide].id, name);
      }
    }
  }

  void WarnOfSpellings(const Key& key) const {
    std::map<std::wstring, std::string> spellings;
    for (const StoredSlide& slide : study_.slides) {
      const std::string& cell = slide.cells[key.column];
      const std::string& first = spellings.try_emplace(FoldCase(cell), cell).first->second;
      if (first != cell)
        return log::Warning(R"(the {} "{}" and "{}" differ only in case, and are kept apart)", key.name, first, cell);
    }
  }

  Names KeysOfSlide(size_t slide) const {
    Names names;
    for (const Key& key : keys_) {
      if (key.kind == Key::Kind::kId) names.push_back(study_.slides[slide].id);
      if (key.kind == Key::Kind::kManifest) names.push_back(study_.slides[slide].cells[key.column]);
    }
    return names;
  }

  // A place has the names of a group's places, and empty ones for its other keys.
  Names PlaceOf(Names names) const {
    for (size_t i = 0; i < names.size(); ++i) {
      if (object_keys_[i].kind != Key::Kind::kPlace) names[i].clear();
    }
    return names;
  }

  // A slide knows the areas of its regions, and of the places of one column. Of compartments, each region knows them
  // too.
  std::map<Names, GroupAreas> AreasOfPlaces(size_t slide) const {
    const Summary summary = RequireSummary(FolderOf(slide));
    std::vector<size_t> of_regions;
    std::vector<size_t> others;
    for (size_t i = 0; i < object_keys_.size(); ++i) {
      const Key& key = object_keys_[i];
      if (key.kind == Key::Kind::kPlace)
        (key.name == kRegionField || key.name == kRegionClassField ? of_regions : others).push_back(i);
    }
    Names names(object_keys_.size());
    std::map<Names, GroupAreas> areas;
    const auto add = [&](const auto& slide_or_region) {
      if (others.empty()) areas[names].Add(GroupAreas::Of(slide_or_region));
      const StepFigures* places =
          others.size() == 1 ? slide_or_region.areas.Find(object_keys_[others[0]].name) : nullptr;
      if (places == nullptr) return;
      for (const auto& [place, area] : *places) {
        names[others[0]] = place;
        areas[names].Add(GroupAreas::WithoutMask(NumberOf(*places, place)));
      }
    };
    if (of_regions.empty()) {
      add(summary);
      return areas;
    }
    for (const RegionSummary& region : summary.regions) {
      for (const size_t i : of_regions)
        names[i] = object_keys_[i].name == kRegionField ? region.name : region.class_name;
      add(region);
    }
    return areas;
  }

  // A class that was sought and not found has a count too.
  std::set<Names> WithEveryClassAcross(std::set<Names> groups, const Pool& pool) const {
    for (size_t i = 0; i < object_keys_.size(); ++i) {
      const Key& key = object_keys_[i];
      if (!key.is_across || key.kind != Key::Kind::kClass) continue;
      const bool was_sought =
          std::ranges::any_of(pool.slides, [&](size_t slide) { return schemas_[slide].Find(key.name).has_value(); });
      for (Names names : std::exchange(groups, {})) {
        for (const auto& [name, rank] : key.ranks) {
          names[i] = name;
          if (was_sought) groups.insert(names);
        }
      }
    }
    return groups;
  }

  // The area of a place counts for every class in it, also on the slides where that class has no object.
  void AddAreas(Pool& pool) const {
    std::map<Names, GroupAreas> areas;
    for (const size_t slide : pool.slides) {
      if (!IsPooled(slide)) continue;
      for (const auto& [place, area] : AreasOfPlaces(slide)) areas[place].Add(area);
    }
    std::set<Names> wanted;
    for (const auto& [names, group] : pool.groups) wanted.insert(names);
    if (std::ranges::none_of(object_keys_,
                             [](const Key& key) { return key.kind == Key::Kind::kClass && !key.is_across; })) {
      for (const auto& [place, area] : areas) wanted.insert(place);
    }
    for (const Names& names : WithEveryClassAcross(std::move(wanted), pool)) pool.groups[names];
    if (pool.groups.empty()) pool.groups[Names(object_keys_.size())];
    for (auto& [names, group] : pool.groups) {
      const auto area = areas.find(PlaceOf(names));
      group.counts.areas = area != areas.end() ? area->second : GroupAreas::WithoutMask(NAN);
    }
  }

  // Where the values of all features would not fit the memory, the slides are read again for a few at a time.
  void Fill(Pool& pool, int64_t most_values, SlideCounter& counter) const {
    int64_t objects = 1;
    for (const size_t slide : pool.slides) objects += study_.slides[slide].row.objects.value_or(0);
    const auto at_once = static_cast<size_t>(std::max<int64_t>(1, most_values / objects));
    size_t first = 0;
    do {
      const auto features = std::span(features_).subspan(first, std::min(at_once, features_.size() - first));
      for (const size_t slide : pool.slides) {
        if (IsPooled(slide) && !HasOnlyMask(slide)) ReadSlide(slide, features, first == 0, pool);
        if (first + at_once >= features_.size()) counter.CountOne();
      }
      for (auto& [names, group] : pool.groups) {
        for (Sample& sample : std::exchange(group.samples, {}))
          std::ranges::transform(sample.Describe(), std::back_inserter(group.feature_cells), NumberCell);
      }
      first += at_once;
    } while (first < features_.size());
    AddAreas(pool);
  }

  // A group's objects on one slide, which are counted by the indices of their classes.
  struct Part {
    Group* group;
    int64_t objects = 0;
    std::map<size_t, std::vector<int64_t>> by_class;  // by field
  };

  Part BeginPart(const Schema& schema, const std::vector<int>& indices, size_t features, Pool& pool) const {
    Names names(indices.size());
    for (size_t i = 0; i < names.size(); ++i) {
      if (indices[i] >= 0) names[i] = schema.fields[schema.Require(object_keys_[i].name)].classes[indices[i]].name;
    }
    Part part{&pool.groups[names]};
    part.group->samples.resize(features);
    for (size_t field = 0; field < schema.fields.size(); ++field) {
      if (schema.fields[field].type == Field::Type::kClass)
        part.by_class[field].resize(schema.fields[field].classes.size());
    }
    return part;
  }

  static void AddCounts(const Part& part, const Schema& schema) {
    part.group->counts.objects += part.objects;
    for (const auto& [field, counts] : part.by_class) {
      ClassCounts& named = part.group->counts.by_class[schema.fields[field].name];
      for (size_t index = 0; index < counts.size(); ++index)
        named[schema.fields[field].classes[index].name] += counts[index];
    }
  }

  void ReadSlide(size_t slide, std::span<const std::string> features, bool counts, Pool& pool) const {
    const std::unique_ptr<ObjectSource> objects = OpenStoredObjects(FolderOf(slide));
    const Schema& schema = objects->schema();
    Selection selection = Selection::None(schema);
    for (size_t field = 0; field < schema.fields.size(); ++field)
      selection.columns[field] = schema.fields[field].HasNames();
    std::vector<std::optional<size_t>> key_fields;
    for (const Key& key : object_keys_) key_fields.push_back(schema.Find(key.name));
    std::vector<std::optional<size_t>> feature_fields;
    for (const std::string& name : features) {
      if (const std::optional<size_t> field = feature_fields.emplace_back(schema.Find(name)))
        selection.columns[*field] = true;
    }

    const std::optional<size_t> at_edge = schema.Find(kAtEdgeField);
    if (at_edge) selection.columns[*at_edge] = true;

    std::map<std::vector<int>, Part> parts;
    std::vector<int> indices(key_fields.size());
    const std::optional<EpithelialGrades> epithelial = EpithelialGrades::Of(schema);
    objects->ForEachBatch(selection, [&](const Batch& batch) {
      for (size_t row = 0; row < batch.size(); ++row) {
        const auto value_of = [&](std::optional<size_t> field) {
          return field ? batch.columns[*field][row] : kUndefined;
        };
        std::ranges::transform(key_fields, indices.begin(), [&](auto field) {
          return std::isnan(value_of(field)) ? -1 : static_cast<int>(value_of(field));
        });
        auto found = parts.find(indices);
        if (found == parts.end())
          found = parts.emplace(indices, BeginPart(schema, indices, features.size(), pool)).first;
        AddObject(value_of, feature_fields, at_edge, found->second);
        if (counts && epithelial) epithelial->Count(batch, row, found->second.group->counts.epithelial);
      }
    });
    if (!counts) return;
    for (const auto& [part_indices, part] : parts) AddCounts(part, schema);
  }

  template <class ValueOf>
  static void AddObject(const ValueOf& value_of, const std::vector<std::optional<size_t>>& feature_fields,
                        std::optional<size_t> at_edge, Part& part) {
    ++part.objects;
    for (auto& [field, counts] : part.by_class) {
      if (const double index = value_of(field); !std::isnan(index)) ++counts[static_cast<size_t>(index)];
    }
    for (size_t i = 0; i < feature_fields.size(); ++i) {
      if (value_of(at_edge) == 1 && feature_fields[i] != at_edge) continue;
      if (const double value = value_of(feature_fields[i]); !std::isnan(value)) part.group->samples[i].Add(value);
    }
  }

  Names FigureNames() const {
    Names names = figures_.Names();
    for (const std::string& feature : features_) {
      for (const std::string_view figure : Sample::kFigures) names.push_back(fmt::format("{}_{}", feature, figure));
    }
    return names;
  }

  // A group gets no cells if it only stands for slides without results, or without any class to put it under.
  std::vector<SummaryGroup> Describe(const Names& of_slides, const Pool& pool) const {
    const bool has_results = std::ranges::any_of(pool.slides, [this](size_t slide) { return IsPooled(slide); });
    std::vector<SummaryGroup> groups;
    for (const auto& [of_objects, group] : pool.groups) {
      SummaryGroup& described = groups.emplace_back(SummaryGroup{.slides = pool.slides});
      bool has_cells = has_results;
      std::array next{of_slides.begin(), of_objects.begin()};
      for (const Key& key : keys_) {
        const std::string& value = described.keys.emplace_back(*next[key.IsOfObjects() ? 1 : 0]++);
        described.ranks.push_back(key.ranks.contains(value) ? key.ranks.at(value) : SIZE_MAX);
        if (key.is_across && key.IsOfObjects() && value.empty() && group.counts.objects == 0) has_cells = false;
      }
      if (!has_cells) continue;
      described.cells = figures_.CellsOf(group.counts);
      std::ranges::copy(group.feature_cells, std::back_inserter(described.cells));
    }
    std::ranges::stable_sort(groups, {}, &SummaryGroup::ranks);
    return groups;
  }

  const StoredStudy& study_;
  const SummaryRequest& request_;
  std::vector<Schema> schemas_;  // by slide; blank for one without results
  std::vector<Key> keys_;
  std::vector<Key> object_keys_;
  Names features_;
  GroupFigures figures_;
};

}  // namespace

std::string SummarizeStudy(const StoredStudy& study, const SummaryRequest& request, int threads) {
  const Summarizer summarizer(study, request);
  for (const StoredSlide& slide : study.slides) {
    if (slide.row.status == Status::kPartial) log::Warning("{} is partial: {}", slide.id, slide.row.message);
    if (slide.row.status == Status::kFailed)
      log::Warning("{} has failed, and is left out: {}", slide.id, slide.row.message);
    if (slide.row.status == Status::kExcluded) log::Info("{} is excluded: {}", slide.id, slide.row.message);
    if (slide.row.status == Status::kPending) log::Warning("{} has not ended, and is left out", slide.id);
  }
  return summarizer.Run(threads);
}

}  // namespace slidemill
