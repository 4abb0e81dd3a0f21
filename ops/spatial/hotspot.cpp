#include <cmath>
#include <numbers>

#include "core/error.h"
#include "objects/classes.h"
#include "objects/condition.h"
#include "ops/operation.h"
#include "ops/spatial/hot_spot_files.h"
#include "ops/spatial/hot_spot_search.h"

namespace slidemill {
namespace {

Condition ConditionOfHotSpot(const Signature& step) {
  const Schema& schema = *step.schema;
  if (!step.args.Is("of", "positive")) return {step.args.Word("of"), schema, step.is_dry_run};
  auto grades = std::ranges::find_if(schema.fields, HoldsGrades);
  if (const auto shown = schema.FindClass(); shown && HoldsGrades(schema.fields[*shown]))
    grades = schema.fields.begin() + static_cast<ptrdiff_t>(*shown);
  if (grades != schema.fields.end()) return {fmt::format("`{}` != 'negative'", grades->name), schema, false};
  throw UsageError(
      "the objects have no grades that tell which are positive; say which count, as with --set \"{}.of=area_um2 > 50\"",
      step.name.empty() ? "STEP" : step.name);
}

HotSpot FindHotSpot(const SlideCall& call, const SpatialIndex& index, const std::vector<bool>& is_positive) {
  HotSpot spot;
  std::vector<SpatialIndex::Match> found;
  if (call.args.Has("area")) {
    spot.radius = std::sqrt(call.args.Number("area") / std::numbers::pi) * call.schema->scale.factor;
    spot.centre = index.points()[BestCentreByRadius(index, is_positive, spot.radius)];
    index.FindWithin(spot.centre, spot.radius, found);
  } else {
    const auto cells = static_cast<size_t>(call.args.Number("cells"));
    spot.centre = index.points()[BestCentreByCount(index, is_positive, cells)];
    index.FindNearest(spot.centre, cells, found);
    spot.radius = std::sqrt(found.back().squared_distance);
  }
  for (const SpatialIndex::Match& match : found)
    spot.members.push_back({index.points()[match.point], is_positive[match.point]});
  return spot;
}

SlideResult HotSpotOnSlide(const SlideCall& call) {
  const Condition of = ConditionOfHotSpot(call);
  std::vector<Location> centroids;
  std::vector<bool> is_positive;
  for (size_t row = 0; row < call.objects.size(); ++row) {
    const double truth = of.At(call.objects, row);
    if (std::isnan(truth)) continue;
    centroids.push_back({call.objects.columns[Schema::kX][row], call.objects.columns[Schema::kY][row]});
    is_positive.push_back(truth == 1);
  }
  SlideResult result{.warning = of.warning()};
  for (const char* name : {"hotspot_share", "hotspot_objects", "hotspot_x", "hotspot_y"})
    result.figures.emplace_back(name, kUndefined);
  const double needed = call.args.Has("area") ? 1 : call.args.Number("cells");
  if (static_cast<double>(centroids.size()) < needed) {
    if (result.warning.empty())
      result.warning = fmt::format("there is no hot spot, since it needs {} object(s) and the slide has {}", needed,
                                   centroids.size());
    return result;
  }
  const HotSpot spot = FindHotSpot(call, SpatialIndex(std::move(centroids)), is_positive);
  if (call.thumbnail) {
    result.files.push_back(
        {"hotspot.png", DrawHotSpot(spot, call.thumbnail(), call.schema->scale), "The hot spot, and its objects"});
    result.files.push_back({"hotspot.geojson", HotSpotAsGeoJson(spot, call.schema->bounds_origin)});
  }
  const auto positives = static_cast<double>(std::ranges::count(spot.members, true, &HotSpot::Member::is_positive));
  result.figures = {{"hotspot_share", positives / static_cast<double>(spot.members.size())},
                    {"hotspot_objects", std::ssize(spot.members)},
                    {"hotspot_x", spot.centre.x},
                    {"hotspot_y", spot.centre.y}};
  return result;
}

}  // namespace

extern const Operation kHotSpot{
    .name = "hotspot",
    .summary =
        "Finds the disc around an object's centroid in which the most objects meet a condition. The slide gets "
        "`hotspot_share`, `hotspot_objects`, `hotspot_x` and `hotspot_y`, and the files hotspot.geojson and "
        "hotspot.png",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {Integer("cells", "The disc holds so many objects").Between(1, 100000).Default("500"),
                   Area("area", "Or else it has this area, such as 1mm2").Between(1, 1e12).Optional(),
                   ConditionOnObjects(
                       "of", "The objects that count as positive. By default, those whose grade is not negative")
                       .Or({"positive"})
                       .Default("positive")},
    .version = 2,
    .output = Always(Kind::kFeatures),
    .figures = {{.name = "hotspot_share", .definition = "The share of positive objects in the hot spot"},
                {"hotspot_objects", Column::Dimension::kCount, "All objects in it"},
                {"hotspot_x", Column::Dimension::kPosition, "Its centre, which is an object's centroid"},
                {"hotspot_y", Column::Dimension::kPosition, "The same, from the top"}},
    .on_slide = HotSpotOnSlide,
    .reads = [](const Signature& step) { return ConditionOfHotSpot(step).fields(); },
};

}  // namespace slidemill
