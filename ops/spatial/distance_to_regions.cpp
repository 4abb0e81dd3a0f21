#include <cmath>
#include <utility>

#include "core/error.h"
#include "core/numbers.h"
#include "core/parallel.h"
#include "core/text.h"
#include "kernels/cpu/components.h"
#include "objects/outline.h"
#include "objects/outline_distance.h"
#include "objects/polygons.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

// By class. Regions without one count as "unclassified". The epithelium that a run has found is a class without
// regions.
std::map<std::string, std::vector<const Region*>> RegionsByClass(const Signature& step) {
  constexpr size_t kMostRegionClasses = 100;
  std::map<std::string, std::vector<const Region*>> by_class;
  for (const Region& region : step.layout->regions()) {
    if (!region.is_ignored) by_class[region.class_name.empty() ? "unclassified" : region.class_name].push_back(&region);
  }
  if (step.layout->epithelium) by_class.try_emplace(kEpitheliumClass);
  if (by_class.size() > kMostRegionClasses)
    throw UsageError("the regions have more than the limit of {} classes", kMostRegionClasses);
  return by_class;
}

// Without bands of its own, the step keeps those of an earlier run, whose names each begin with their lower edge.
std::vector<double> EarlierEdges(const Schema& schema, const std::string& class_name) {
  const std::optional<size_t> field = schema.Find("band_" + class_name);
  std::vector<double> edges;
  for (size_t band = 1; field && band < schema.fields[*field].classes.size(); ++band) {
    const std::vector<std::string_view> words = slidemill::Split(schema.fields[*field].classes[band].name, ' ');
    if (const auto edge = words.size() > 1 ? ParseNumber(words[1]) : std::nullopt) edges.push_back(*edge);
  }
  return edges;
}

// The edges are in the table's unit and have its digits, so that a band is what the table's distance says.
std::vector<double> EdgesOfBands(const Signature& step, const std::string& class_name) {
  if (!step.args.Has("bands")) return EarlierEdges(*step.schema, class_name);
  std::vector<double> edges = step.args.Numbers("bands");
  for (double& edge : edges) edge = RoundToSignificant(edge * step.schema->scale.PixelSide());
  return edges;
}

// Where the regions of class Ignore* win. Nothing there has a distance, or counts for the area of a band.
class IgnoredArea {
 public:
  IgnoredArea(std::span<const Region> regions, Size slide) {
    std::vector<Region> all(regions.begin(), regions.end());
    count_ = static_cast<int>(std::ranges::stable_partition(all, &Region::is_ignored).begin() - all.begin());
    for (Region& region : all) region.is_ignored = false;
    if (count_ > 0) map_.emplace(all, slide);
  }

  bool Contains(Level0Position point) const { return map_ && map_->RegionAt(point).value_or(count_) < count_; }

  // The parts of the stretches at that height which are not ignored.
  std::vector<RegionMap::Stretch> RemoveFrom(std::vector<RegionMap::Stretch> stretches, double y) const {
    for (const RegionMap::Stretch& gap : map_ ? map_->StretchesAt(y) : std::vector<RegionMap::Stretch>()) {
      if (gap.region >= count_) continue;
      for (const auto& [x0, x1, region] : std::exchange(stretches, {})) {
        if (x0 < gap.x0) stretches.push_back({x0, std::min(x1, gap.x0), region});
        if (x1 > gap.x1) stretches.push_back({std::max(x0, gap.x1), x1, region});
      }
    }
    return stretches;
  }

 private:
  int count_;
  std::optional<RegionMap> map_;
};

size_t BandAt(const std::vector<double>& edges, double distance) {
  return std::ranges::upper_bound(edges, distance) - edges.begin();
}

std::vector<ObjectClass> NamesOfBands(const std::vector<double>& edges, const Scale& scale) {
  const char* unit = scale.level0_mpp ? "um" : "px";
  std::vector<ObjectClass> names{{fmt::format("below {} {}", edges.front(), unit)}};
  for (size_t i = 1; i < edges.size(); ++i)
    names.push_back({fmt::format("from {} to {} {}", edges[i - 1], edges[i], unit)});
  names.push_back({fmt::format("from {} {}", edges.back(), unit)});
  return names;
}

std::vector<Column> DistanceColumns(const Signature& step) {
  std::vector<Column> columns;
  for (const auto& [name, regions] : RegionsByClass(step)) {
    const std::vector<double> edges = EdgesOfBands(step, name);
    columns.push_back({"distance_to_" + name, Column::Dimension::kLength,
                       "From the centroid to the outline of that class's regions. It is negative inside"});
    if (edges.empty()) continue;
    columns.push_back({.name = "band_" + name,
                       .definition = "With `bands`, the band that holds that distance. Each includes its lower edge",
                       .classes = NamesOfBands(edges, step.schema->scale),
                       .names_places = true});
  }
  return columns;
}

// Walks along a line in steps that reach no edge of a band, and adds up the length in each band. Near an edge the steps
// have the least length.
void MeasureAlong(const RegionMap::Stretch& stretch, double y, const OutlineDistance& outline,
                  const std::vector<double>& edges, double least_step, std::vector<double>& lengths) {
  for (double x = stretch.x0; x < stretch.x1;) {
    const double distance = outline.At({std::min(x + least_step / 2, (x + stretch.x1) / 2), y});
    const size_t band = BandAt(edges, distance);
    const double room = std::min(band > 0 ? distance - edges[band - 1] : HUGE_VAL,
                                 band < edges.size() ? edges[band] - distance : HUGE_VAL);
    const double end = std::min(x + std::max(room, least_step), stretch.x1);
    lengths[band] += end - x;
    x = end;
  }
}

// Lines are a micron or a pixel apart, or more on a slide that would have too many.
std::vector<double> AreasOfBands(const StudiedArea& studied, const IgnoredArea& ignored, const OutlineDistance& outline,
                                 std::vector<double> edges, const Scale& scale) {
  constexpr double kMostLines = 8192;
  const double unit = scale.level0_mpp.value_or(1);
  for (double& edge : edges) edge /= unit;
  const int lines = static_cast<int>(std::clamp(scale.level0.height * std::min(unit, 1.0), 1.0, kMostLines));
  const double spacing = 1.0 * scale.level0.height / lines;
  std::vector<std::vector<double>> lengths(lines, std::vector<double>(edges.size() + 1));
  ParallelFor(lines, 64, [&](int first, int last) {
    for (int line = first; line < last; ++line) {
      const double y = (line + 0.5) * spacing;
      for (const RegionMap::Stretch& stretch : ignored.RemoveFrom(studied.StretchesAt(y), y))
        MeasureAlong(stretch, y, outline, edges, spacing, lengths[line]);
    }
  });
  std::vector<double> areas(edges.size() + 1);
  for (const std::vector<double>& of_line : lengths) {
    for (size_t band = 0; band < areas.size(); ++band) areas[band] += spacing * of_line[band];
  }
  return areas;
}

// On the grid of the layout's mask, with what the user has painted.
std::vector<Region::Polygon> OutlineOfEpithelium(const TissueMask& found, const StudiedArea& studied, Size slide) {
  Mask cells(found.cells.size());
  const auto cell_from = [&](double x) {
    return x >= slide.width ? cells.width() : static_cast<int>(std::lround(x / found.cell_width));
  };
  for (int y = 0; y < cells.height(); ++y) {
    for (const auto& [x0, x1, region] :
         studied.EpitheliumAt(std::min((y + 0.5) * found.cell_height, slide.height - 0.5))) {
      if (cell_from(x0) < cell_from(x1)) cells.SetSpan(y, cell_from(x0), cell_from(x1));
    }
  }
  const std::vector<Run> runs = cpu::FindRuns(cells);
  Region region;
  if (!runs.empty()) AddToRegion(OutlineTracer().Trace(runs), {slide, found.cell_width}, region);
  return region.polygons;
}

SlideResult DistancesOnSlide(const SlideCall& call) {
  const Scale& scale = call.schema->scale;
  const IgnoredArea ignored(call.layout->regions(), scale.level0);
  const StudiedArea studied(*call.layout, scale.level0);
  const Batch& objects = call.objects;
  SlideResult result;
  for (const auto& [name, regions] : RegionsByClass(call)) {
    const std::vector<double> edges = EdgesOfBands(call, name);
    const std::vector<Region::Polygon> polygons =
        regions.empty() && call.layout->epithelium
            ? OutlineOfEpithelium(*call.layout->epithelium, studied, scale.level0)
            : UnionOf(regions);
    const OutlineDistance outline(polygons, scale.level0);
    std::vector<double> distances(objects.size(), kUndefined);
    std::vector<double> bands(edges.empty() ? 0 : objects.size(), kUndefined);
    ParallelFor(static_cast<int>(objects.size()), 4096, [&](size_t first, size_t last) {
      for (size_t row = first; row < last; ++row) {
        const Level0Position centroid{objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]};
        if (ignored.Contains(centroid)) continue;
        distances[row] = outline.At({centroid.x, centroid.y}) / scale.factor;
        if (edges.empty() || polygons.empty()) continue;
        bands[row] = static_cast<double>(BandAt(edges, RoundToSignificant(distances[row] * scale.PixelSide())));
      }
    });
    result.columns.push_back(std::move(distances));
    if (edges.empty()) continue;
    result.columns.push_back(std::move(bands));
    if (!polygons.empty()) result.areas["band_" + name] = AreasOfBands(studied, ignored, outline, edges, scale);
    if (!call.layout->tissue) result.warning = kNoTissueWarning;
  }
  return result;
}

}  // namespace

extern const Operation kDistanceToRegions{
    .name = "distance_to_regions",
    .summary =
        "Measures how far each object is from the regions of each class, and from the epithelium. With this step, the "
        "objects outside the "
        "regions are kept too",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {Lengths("bands", "The edges of bands along the outline, such as [-50um, 0um, 50um]").Optional()},
    .version = 3,
    .output = Always(Kind::kFeatures),
    .columns = DistanceColumns,
    .on_slide = DistancesOnSlide,
    .looks_at_regions = true,
};

}  // namespace slidemill
