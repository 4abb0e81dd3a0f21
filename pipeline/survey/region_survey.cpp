#include "pipeline/survey/region_survey.h"

#include <cmath>

#include "core/error.h"
#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

Rect BoxOf(const Region& region) {
  Rect box{INT32_MAX, INT32_MAX, INT32_MIN, INT32_MIN};
  ForEachCorner(region, [&box](Level0Position corner) {
    const auto whole = [](double coordinate) { return static_cast<int>(std::lround(coordinate)); };
    box = box.Union(Rect::At({whole(corner.x), whole(corner.y)}, {}));
  });
  return box;
}

// Of the first that does, in the file's own coordinates. An empty text if none does.
std::string DescribeStrayRegions(const std::vector<Region>& regions, Size slide, Point origin) {
  const Rect whole = Rect::Of(slide);
  const auto strays = [&](const Region& region) { return BoxOf(region).Union(whole.Grown(1)) != whole.Grown(1); };
  const auto first = std::ranges::find_if(regions, strays);
  if (first == regions.end()) return {};
  const auto describe = [&](const Rect& box) {
    const Rect written = box.Moved(-origin);
    return fmt::format("x from {} to {} and y from {} to {}", written.x0, written.x1, written.y0, written.y1);
  };
  return fmt::format(
      "{} of {} region(s) reach outside the slide: expected {}, in pixels of level 0, but found {} for \"{}\"",
      std::ranges::count_if(regions, strays), regions.size(), describe(whole), describe(BoxOf(*first)), first->name);
}

// Every row of pixels is a strip, which is cut again at the corners in it, to an eighth of a pixel. So no edge begins
// or ends within a strip, and its middle line tells its area.
std::vector<double> StripEdges(const std::vector<Region>& regions, int height) {
  constexpr int kSteps = 8;
  std::vector<bool> is_edge(height * kSteps + 1);
  for (const Region& region : regions) {
    ForEachCorner(region, [&](Level0Position corner) {
      is_edge[std::lround(std::clamp<double>(corner.y, 0, height) * kSteps)] = true;
    });
  }
  std::vector<double> edges;
  for (int step = 0; step < std::ssize(is_edge); ++step) {
    if (is_edge[step] || step % kSteps == 0) edges.push_back(1.0 * step / kSteps);
  }
  return edges;
}

// `row` holds the runs of the tissue mask there, in cells of the given width.
double TissueAlong(const RegionMap::Stretch& stretch, std::span<const Run> row, double cell_width) {
  double length = 0;
  for (auto run =
           std::ranges::upper_bound(row, stretch.x0 / cell_width, {}, [](const Run& one) { return 1.0 * one.x1; });
       run != row.end() && run->x0 * cell_width < stretch.x1; ++run) {
    length += std::min(run->x1 * cell_width, stretch.x1) - std::max(run->x0 * cell_width, stretch.x0);
  }
  return length;
}

void MeasureAreas(const SlideFiles& files, const TissueMask& solid, Survey& survey) {
  const double factor = survey.scale.factor;
  const std::vector<Run> tissue = cpu::FindRuns(solid.cells);
  const std::vector<double> edges = StripEdges(files.region_file->regions, survey.scale.level0.height);
  for (size_t strip = 1; strip < edges.size(); ++strip) {
    const double middle = (edges[strip - 1] + edges[strip]) / 2;
    const double weight = (edges[strip] - edges[strip - 1]) / factor / factor;
    const auto row =
        std::ranges::equal_range(tissue, solid.CellAt({0, static_cast<int>(middle / factor)}).y, {}, &Run::y);
    for (const RegionMap::Stretch& stretch : files.regions->StretchesAt(middle)) {
      survey.regions[stretch.region].pixels += weight * (stretch.x1 - stretch.x0);
      survey.regions[stretch.region].tissue_pixels += weight * TissueAlong(stretch, row, solid.cell_width * factor);
    }
  }
}

// An object's anchor is within `reach` of its centroid, unless it is a large label.
std::map<int, Rect> CoresNear(const RegionMap& regions, int reach, const Survey& survey) {
  const Grid tiling = survey.Tiling();
  std::map<int, Rect> cores;
  for (int tile = 0; tile < tiling.count(); ++tile) {
    const Rect near = survey.scale.ToLevel0(tiling.Cell(tile).Grown(reach));
    const Rect bounds = regions.BoundsWithin(near);
    if (bounds.empty()) continue;
    const Rect core = survey.scale.FromLevel0(bounds).Grown(reach).Intersection(tiling.Cell(tile));
    if (!core.empty()) cores[tile] = core;
  }
  for (const LargeLabel& label : survey.large_labels) {
    if (!regions.RegionAt(survey.scale.CentroidOf(label.sums))) continue;
    const Rect anchor = Rect::At(label.anchor, {1, 1});
    const Rect tile = tiling.CellsUnder(anchor);
    Rect& core = cores.try_emplace(tile.y0 * tiling.columns() + tile.x0, anchor).first->second;
    core = core.Union(anchor);
  }
  return cores;
}

}  // namespace

void SurveyRegions(const SlideFiles& files, const Plan& plan, const TissueMask& solid, Survey& survey) {
  const RegionFile& file = *files.region_file;
  for (const Region& region : file.regions) {
    if (!region.is_ignored) survey.regions.push_back({region.name, region.class_name});
  }
  MeasureAreas(files, solid, survey);
  const Point origin = files.OriginOfRegions();
  const std::string strays = DescribeStrayRegions(file.regions, survey.scale.level0, origin);
  if (std::ranges::none_of(survey.regions, [](const SurveyedRegion& region) { return region.pixels > 0; })) {
    throw SlideError("no region of {} covers any of the slide{}{}", file.name, strays.empty() ? "" : "; ", strays);
  }

  survey.warnings.insert(survey.warnings.end(), file.warnings.begin(), file.warnings.end());
  if (!strays.empty()) survey.warnings.push_back(strays);
  if (const auto crossing = files.regions->FindCrossing()) {
    survey.warnings.push_back(
        fmt::format("expected outlines that do not cross, but found that the polygon of \"{}\" crosses itself at x = "
                    "{:.6g}, y = {:.6g}; what it encloses twice is left out",
                    file.regions[crossing->region].name, crossing->at.x - origin.x, crossing->at.y - origin.y));
  }
  survey.tissue_pixels = 0;
  for (const SurveyedRegion& region : survey.regions) survey.tissue_pixels += region.tissue_pixels;
  // An image covers the whole slide, and so may an object of any size.
  if (plan.image == kNoStep && !plan.joins) survey.cores = CoresNear(*files.regions, plan.max_object_size, survey);
}

}  // namespace slidemill
