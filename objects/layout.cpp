#include "objects/layout.h"

#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

using Stretches = std::vector<RegionMap::Stretch>;

// Each part takes the region of `regions` that it lies in.
Stretches Cut(const Stretches& whole, const Stretches& regions, bool keeps_outside) {
  Stretches parts;
  auto region = regions.begin();
  for (const RegionMap::Stretch& stretch : whole) {
    for (double x = stretch.x0; x < stretch.x1;) {
      while (region != regions.end() && region->x1 <= x) ++region;
      const bool is_inside = region != regions.end() && region->x0 <= x;
      double end = stretch.x1;
      if (region != regions.end()) end = std::min(end, is_inside ? region->x1 : region->x0);
      if (is_inside || keeps_outside) parts.push_back({x, end, is_inside ? region->region : -1});
      x = end;
    }
  }
  return parts;
}

// The damage is in raster order.
Stretches UndamagedAt(double y, const std::vector<Rect>& damage, Size slide) {
  Stretches whole{{0, static_cast<double>(slide.width), -1}};
  for (auto tile = std::ranges::upper_bound(damage, y, {}, [](const Rect& one) { return 1.0 * one.y1; });
       tile != damage.end() && tile->y0 <= y; ++tile) {
    whole.push_back({static_cast<double>(tile->x1), whole.back().x1, -1});
    whole.end()[-2].x1 = tile->x0;
  }
  return whole;
}

Stretches Without(const Stretches& whole, const Stretches& holes) {
  if (holes.empty()) return whole;
  Stretches parts = Cut(whole, holes, true);
  std::erase_if(parts, [](const RegionMap::Stretch& part) { return part.region >= 0; });
  return parts;
}

// `runs` are those of the mask's cells.
Stretches MaskAt(double y, const TissueMask& mask, const std::vector<Run>& runs, Size slide) {
  const int row = std::min(static_cast<int>(y / mask.cell_height), mask.cells.height() - 1);
  Stretches stretches;
  for (const Run& run : std::ranges::equal_range(runs, row, {}, &Run::y))
    stretches.push_back({run.x0 * mask.cell_width, std::min<double>(run.x1 * mask.cell_width, slide.width), -1});
  return stretches;
}

// No edge of a mask or a polygon begins or ends within a strip, so its middle line tells its areas.
std::vector<double> EdgesOfStrips(const SlideLayout& layout, int height) {
  std::vector<double> edges;
  const auto add_every = [&](double step) {
    for (int i = 0; i * step < height; ++i) edges.push_back(i * step);
  };
  const auto add_corners = [&](const std::vector<Region>& regions) {
    for (const Region& region : regions)
      ForEachCorner(region, [&](Level0Position corner) { edges.push_back(std::clamp<double>(corner.y, 0, height)); });
  };
  for (const SlideLayout::Drawing& drawing : layout.drawings) add_corners(drawing.regions);
  add_corners(layout.corrections.left_out);
  add_corners(layout.corrections.painted);
  add_every(edges.empty() && layout.damage.empty() ? height : 1);
  if (layout.tissue) add_every(layout.tissue->cell_height);
  if (layout.epithelium) add_every(layout.epithelium->cell_height);
  edges.push_back(height);
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace

StudiedArea::StudiedArea(const SlideLayout& layout, Size slide)
    : layout_(layout),
      slide_(slide),
      left_out_(layout.corrections.left_out, slide),
      painted_(layout.corrections.painted, slide) {
  if (layout.tissue) tissue_ = cpu::FindRuns(layout.tissue->cells);
  if (layout.epithelium) epithelium_ = cpu::FindRuns(layout.epithelium->cells);
  for (const SlideLayout::Drawing& drawing : layout.drawings) maps_.emplace_back(drawing.regions, slide);
}

Stretches StudiedArea::StretchesAt(double y) const {
  Stretches stretches =
      layout_.tissue ? MaskAt(y, *layout_.tissue, tissue_, slide_) : Stretches{{0, 1.0 * slide_.width, -1}};
  if (!layout_.damage.empty()) stretches = Cut(stretches, UndamagedAt(y, layout_.damage, slide_), false);
  stretches = Without(stretches, left_out_.StretchesAt(y));
  for (size_t i = 0; i < maps_.size(); ++i)
    stretches = Cut(stretches, maps_[i].StretchesAt(y), !layout_.drawings[i].confines);
  return stretches;
}

Stretches StudiedArea::EpitheliumAt(double y) const {
  if (!layout_.epithelium) return {};
  const Stretches painted = painted_.StretchesAt(y);
  Stretches stretches = Without(MaskAt(y, *layout_.epithelium, epithelium_, slide_), painted);
  for (const auto& [x0, x1, region] : painted) {
    if (layout_.corrections.painted[region].class_name == kEpitheliumClass) stretches.push_back({x0, x1, -1});
  }
  std::ranges::sort(stretches, {}, &RegionMap::Stretch::x0);
  return stretches;
}

std::vector<StudiedArea::Areas> StudiedArea::AreasOfRegions() const {
  std::vector<Areas> areas(layout_.regions().size() + 1);
  const std::vector<double> edges = EdgesOfStrips(layout_, slide_.height);
  for (size_t strip = 1; strip < edges.size(); ++strip) {
    const double middle = (edges[strip - 1] + edges[strip]) / 2;
    const auto add = [&](const Stretches& stretches, double Areas::*part) {
      for (const auto& [x0, x1, region] : stretches)
        areas[region + 1].*part += (x1 - x0) * (edges[strip] - edges[strip - 1]);
    };
    const Stretches studied = StretchesAt(middle);
    if (!maps_.empty()) add(maps_.back().StretchesAt(middle), &Areas::all);
    add(studied, &Areas::studied);
    add(Cut(EpitheliumAt(middle), studied, false), &Areas::epithelium);
  }
  return areas;
}

std::vector<double> StudiedArea::AreasWithin(std::span<const Rect> areas) const {
  std::vector<double> by_region(layout_.regions().size() + 1);
  for (const Rect& area : areas) {
    for (int y = area.y0; y < area.y1; ++y) {
      for (const auto& [x0, x1, region] : StretchesAt(y + 0.5))
        by_region[region + 1] += std::max(0.0, std::min<double>(x1, area.x1) - std::max<double>(x0, area.x0));
    }
  }
  return by_region;
}

}  // namespace slidemill
