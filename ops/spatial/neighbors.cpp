#include <cmath>
#include <mutex>
#include <numeric>

#include "core/error.h"
#include "core/parallel.h"
#include "objects/disc_counter.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr int kObjectsPerRange = 4096;
constexpr size_t kMostListed = 256;

// The result is empty, or the one field whose classes are counted apart.
std::vector<size_t> FieldToCountBy(const Signature& step) {
  if (!step.args.Has("by")) return {};
  if (step.args.Is("by", "auto"))
    return step.schema->FindClass() ? std::vector{*step.schema->FindClass()} : std::vector<size_t>();
  const size_t field = step.schema->Require(step.args.Word("by"));
  if (!step.schema->fields[field].HasNames())
    throw UsageError("by needs a column of classes, but {} holds numbers", step.args.Word("by"));
  return {field};
}

std::vector<ObjectClass> ClassesToCount(const Signature& step) {
  constexpr size_t kMostCountedClasses = 100;
  const std::vector<size_t> by = FieldToCountBy(step);
  if (by.empty()) return {};
  const Field& field = step.schema->fields[by[0]];
  if (field.classes.size() > kMostCountedClasses)
    throw UsageError("{} has more than the limit of {} classes", field.name, kMostCountedClasses);
  return field.classes;
}

std::vector<Column> NeighborColumns(const Signature& step) {
  using enum Column::Dimension;
  std::vector<Column> columns{{"neighbors", kCount, "The other objects whose centroids are within the radius"},
                              {"nearest", kLength, "To the nearest other centroid, however far that is"}};
  for (const ObjectClass& one : ClassesToCount(step)) {
    columns.push_back({"neighbors_" + one.name, kCount, "As `neighbors`, for that class"});
    columns.push_back({"nearest_" + one.name, kLength, "As `nearest_um`, for that class"});
  }
  for (const ObjectClass& one : ClassesToCount(step)) {
    columns.push_back({"enrichment_" + one.name, kNone,
                       "The neighbours of that class, over their mean number if all classes were shuffled"});
  }
  return columns;
}

// The others of one class, or of all, that an object has around it.
struct Around {
  double count = 0;
  double least_squared = HUGE_VAL;
};

// The object itself is one of the two nearest if it is in the index.
double SquaredDistanceToOther(const SpatialIndex& index, Location centre, bool is_in_index,
                              std::vector<SpatialIndex::Match>& found) {
  const size_t wanted = is_in_index ? 2 : 1;
  index.FindNearest(centre, wanted, found);
  return found.size() == wanted ? found.back().squared_distance : kUndefined;
}

std::vector<SpatialIndex> IndexEachClass(const std::vector<Location>& centroids, std::span<const double> class_of,
                                         size_t classes) {
  std::vector<std::vector<Location>> members(classes);
  for (size_t row = 0; row < class_of.size(); ++row) {
    if (!std::isnan(class_of[row])) members[static_cast<size_t>(class_of[row])].push_back(centroids[row]);
  }
  return {std::make_move_iterator(members.begin()), std::make_move_iterator(members.end())};
}

// Group 0 is all objects, and the classes follow.
size_t GroupOf(size_t row, std::span<const double> class_of) {
  return class_of.empty() || std::isnan(class_of[row]) ? 0 : 1 + static_cast<size_t>(class_of[row]);
}

void CountOthers(std::span<const SpatialIndex::Match> found, size_t row, std::span<const double> class_of,
                 std::span<Around> around) {
  for (const auto& [other, squared] : found) {
    if (other == row) continue;
    around[0] = {around[0].count + 1, std::min(around[0].least_squared, squared)};
    if (const size_t group = GroupOf(other, class_of); group > 0)
      around[group] = {around[group].count + 1, std::min(around[group].least_squared, squared)};
  }
}

// The mean over the objects of one class is then how much more often the two classes are neighbours than by chance.
void AddEnrichment(const std::vector<SpatialIndex>& by_class, std::span<const double> class_of, SlideResult& result) {
  const auto objects = static_cast<double>(class_of.size());
  const double mean_count = std::accumulate(result.columns[0].begin(), result.columns[0].end(), 0.0) / objects;
  for (size_t group = 1; group <= by_class.size(); ++group) {
    std::vector<double> ratios = result.columns[2 * group];
    for (size_t row = 0; row < ratios.size(); ++row) {
      const size_t others = by_class[group - 1].points().size() - (GroupOf(row, class_of) == group ? 1 : 0);
      const double expected = mean_count * static_cast<double>(others) / (objects - 1);
      ratios[row] = expected > 0 ? ratios[row] / expected : kUndefined;
    }
    result.columns.push_back(std::move(ratios));
  }
}

// One search gives all counts, and most nearest distances. Where it would list too many, each group is counted instead.
SlideResult NeighborsOnSlide(const SlideCall& call) {
  const SpatialIndex& all = call.centroids();
  const std::vector<Location>& centroids = all.points();
  const double factor = call.schema->scale.factor;
  const double radius = call.args.Number("radius") * factor;
  const size_t groups = 1 + ClassesToCount(call).size();
  std::span<const double> class_of;
  if (groups > 1) class_of = call.objects.columns[FieldToCountBy(call)[0]];
  const std::vector<SpatialIndex> by_class = IndexEachClass(centroids, class_of, groups - 1);

  const auto index_of = [&](size_t group) -> const SpatialIndex& { return group == 0 ? all : by_class[group - 1]; };
  const auto is_in = [&](size_t group, size_t row) { return group == 0 || group == GroupOf(row, class_of); };
  std::vector<DiscCounter> counters;
  std::once_flag has_counters;
  const auto count_others = [&](size_t row, size_t group) {
    std::call_once(has_counters, [&] {
      while (counters.size() < groups) counters.emplace_back(index_of(counters.size()).points());
    });
    return static_cast<double>(counters[group].CountWithin(centroids[row], radius) - (is_in(group, row) ? 1 : 0));
  };

  SlideResult result{std::vector(2 * groups, std::vector<double>(centroids.size()))};
  ParallelFor(static_cast<int>(centroids.size()), kObjectsPerRange, [&](size_t first, size_t last) {
    std::vector<SpatialIndex::Match> found;
    std::vector<Around> around;
    for (size_t row = first; row < last; ++row) {
      around.assign(groups, {});
      all.FindWithin(centroids[row], radius, found, kMostListed);
      const bool is_listed = found.size() < kMostListed;
      if (is_listed) CountOthers(found, row, class_of, around);
      for (size_t group = 0; group < groups; ++group) {
        auto [count, squared] = around[group];
        if (count == 0) squared = SquaredDistanceToOther(index_of(group), centroids[row], is_in(group, row), found);
        if (!is_listed) count = count_others(row, group);
        result.columns[2 * group][row] = count;
        result.columns[2 * group + 1][row] = std::sqrt(squared) / factor;
      }
    }
  });
  AddEnrichment(by_class, class_of, result);
  return result;
}

}  // namespace

extern const Operation kNeighbors{
    .name = "neighbors",
    .summary =
        "Counts the objects around each object, over the whole slide. With `by`, each class gets "
        "`neighbors_CLASS`, `nearest_CLASS_um` and `enrichment_CLASS` too",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {Length("radius", "From centroid to centroid").Between(0, 4096),
                   NameOfColumn(
                       "by",
                       "A column of classes, such as cell_type. `auto` takes the objects' class, if they have one")
                       .Or({"auto"})
                       .Optional()},
    .version = 2,
    .output = Always(Kind::kFeatures),
    .columns = NeighborColumns,
    .on_slide = NeighborsOnSlide,
    .reads = FieldToCountBy,
};

}  // namespace slidemill
