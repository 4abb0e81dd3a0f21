#include "results/summary/mask_area.h"

#include <cmath>

namespace slidemill {

StepCounts CountMaskPixels(std::vector<Run> mask, const Frame& frame, const StudiedArea& studied) {
  std::ranges::sort(mask, {}, [](const Run& run) { return std::pair(run.y, run.x0); });
  const Scale& scale = frame.scale;
  const auto first_pixel_from = [&](double x) {
    return std::clamp(static_cast<int>(std::ceil(x / scale.factor - 0.5)), frame.core.x0, frame.core.x1);
  };
  StepCounts counts(2);
  for (int y = frame.core.y0; y < frame.core.y1 && (y + 0.5) * scale.factor < scale.level0.height; ++y) {
    const auto row = std::ranges::equal_range(mask, y, {}, &Run::y);
    for (const RegionMap::Stretch& stretch : studied.StretchesAt((y + 0.5) * scale.factor)) {
      const int x0 = first_pixel_from(stretch.x0);
      const int x1 = first_pixel_from(stretch.x1);
      if (x0 >= x1) continue;
      const size_t pair = 2 * static_cast<size_t>(stretch.region + 1);
      counts.resize(std::max(counts.size(), pair + 2));
      counts[pair] += x1 - x0;
      for (auto run = std::ranges::upper_bound(row, x0, {}, &Run::x1); run != row.end() && run->x0 < x1; ++run)
        counts[pair + 1] += std::min(run->x1, x1) - std::max(run->x0, x0);
    }
  }
  return counts;
}

void LeaveOutDamage(const std::vector<double>& lost, const Scale& scale, StepCounts& counts) {
  for (size_t pair = 0; pair < counts.size(); pair += 2) {
    const int64_t pixels = std::llround(lost.at(pair / 2) / (scale.factor * scale.factor));
    counts[pair] = std::max(counts[pair] - pixels, counts[pair + 1]);
  }
}

void AddMaskArea(const std::string& step, const Scale& scale, StepCounts counts, Summary& summary) {
  const double mm2 = scale.level0_mpp ? std::pow(scale.PixelSide() / 1000, 2) : NAN;
  const auto figures = [mm2](int64_t studied, int64_t in_mask) {
    const auto& [area, share] = MaskArea::Columns();
    return Rounded(
        {{area.name, static_cast<double>(in_mask) * mm2},
         {share.name, studied > 0 ? static_cast<double>(in_mask) / static_cast<double>(studied) : kUndefined}});
  };
  std::array<int64_t, 2> of_slide{};
  for (size_t i = 0; i < counts.size(); ++i) of_slide[i % 2] += counts[i];
  summary.steps[step].Update(figures(of_slide[0], of_slide[1]));
  counts.resize(2 * (summary.regions.size() + 1));
  for (size_t i = 0; i < summary.regions.size(); ++i)
    summary.regions[i].figures.Update(figures(counts[2 * i + 2], counts[2 * i + 3]));
}

const std::array<Column, 2>& MaskArea::Columns() {
  static const std::array<Column, 2> kColumns{{
      {.name = "stained_area_mm2",
       .definition = "The tissue that lies in the pipeline's `stained` mask",
       .unit = "mm2"},
      {.name = "stained_share", .definition = "Its share of the tissue"},
  }};
  return kColumns;
}

MaskArea::MaskArea(const StepFigures& figures, double tissue_mm2)
    : mm2_(NumberOf(figures, Columns()[0].name)),
      tissue_mm2_(tissue_mm2),
      tissue_times_share_(mm2_ == 0 ? 0 : tissue_mm2 * NumberOf(figures, Columns()[1].name)) {}

void MaskArea::Add(const MaskArea& other) {
  mm2_ += other.mm2_;
  tissue_mm2_ += other.tissue_mm2_;
  tissue_times_share_ += other.tissue_times_share_;
}

}  // namespace slidemill
