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

}  // namespace

StudiedArea::StudiedArea(const SlideLayout& layout, Size slide) : layout_(layout), slide_(slide) {
  if (layout.tissue) tissue_ = cpu::FindRuns(layout.tissue->cells);
  for (const SlideLayout::Drawing& drawing : layout.drawings) maps_.emplace_back(drawing.regions, slide);
}

Stretches StudiedArea::StretchesAt(double y) const {
  Stretches stretches;
  if (const std::optional<TissueMask>& tissue = layout_.tissue) {
    for (const Run& run : std::ranges::equal_range(tissue_, tissue->CellAt({0, static_cast<int>(y)}).y, {}, &Run::y)) {
      stretches.push_back(
          {run.x0 * tissue->cell_width, std::min<double>(run.x1 * tissue->cell_width, slide_.width), -1});
    }
  } else {
    stretches.push_back({0, static_cast<double>(slide_.width), -1});
  }
  if (!layout_.damage.empty()) stretches = Cut(stretches, UndamagedAt(y, layout_.damage, slide_), false);
  for (size_t i = 0; i < maps_.size(); ++i)
    stretches = Cut(stretches, maps_[i].StretchesAt(y), !layout_.drawings[i].confines);
  return stretches;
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
