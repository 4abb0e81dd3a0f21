#include <cmath>

#include "core/error.h"
#include "core/parallel.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

constexpr int kObjectsPerRange = 4096;

std::vector<ObjectClass> ClassesToCount(const Signature& step) {
  if (!step.args.Has("by")) return {};
  const Field& field = step.schema->fields[step.schema->Require(step.args.Word("by"))];
  if (!field.HasNames()) throw UsageError("by needs a column of classes, but {} holds numbers", field.name);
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
  return columns;
}

// Appends the two columns for the objects in `index`. `is_indexed` says which rows those are.
void MeasureAgainst(const SpatialIndex& index, const std::function<bool(int row)>& is_indexed, const SlideCall& call,
                    std::vector<std::vector<double>>& columns) {
  const std::vector<Location>& centroids = call.centroids.points();
  const double factor = call.schema->scale.factor;
  const double radius = call.args.Number("radius") * factor;
  std::vector<double> counts(centroids.size());
  std::vector<double> distances(centroids.size(), kUndefined);
  ParallelFor(static_cast<int>(centroids.size()), kObjectsPerRange, [&](int first, int last) {
    std::vector<SpatialIndex::Match> found;
    for (int row = first; row < last; ++row) {
      const size_t itself = is_indexed(row) ? 1 : 0;
      index.FindWithin(centroids[row], radius, found);
      counts[row] = static_cast<double>(found.size() - itself);
      index.FindNearest(centroids[row], itself + 1, found);
      if (found.size() > itself) distances[row] = std::sqrt(found.back().squared_distance) / factor;
    }
  });
  columns.push_back(std::move(counts));
  columns.push_back(std::move(distances));
}

std::vector<std::vector<double>> NeighborsOnSlide(const SlideCall& call) {
  std::vector<std::vector<double>> columns;
  MeasureAgainst(
      call.centroids, [](int /*row*/) { return true; }, call, columns);
  const size_t classes = ClassesToCount(call).size();
  for (size_t wanted = 0; wanted < classes; ++wanted) {
    const std::vector<double>& class_of = call.ColumnNamedBy("by");
    const auto has_class = [&](int row) { return class_of[row] == static_cast<double>(wanted); };
    std::vector<Location> members;
    for (int row = 0; row < std::ssize(class_of); ++row) {
      if (has_class(row)) members.push_back(call.centroids.points()[row]);
    }
    MeasureAgainst(SpatialIndex(std::move(members)), has_class, call, columns);
  }
  return columns;
}

}  // namespace

extern const Operation kNeighbors{
    .name = "neighbors",
    .summary =
        "Counts the objects around each object, over the whole slide. With `by`, each class gets "
        "`neighbors_CLASS` and `nearest_CLASS_um` too",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {Length("radius", "From centroid to centroid").Between(0, 4096),
                   NameOfColumn("by", "A column of classes, such as cell_type").Optional()},
    .output = Always(Kind::kFeatures),
    .columns = NeighborColumns,
    .on_slide = NeighborsOnSlide,
};

}  // namespace slidemill
