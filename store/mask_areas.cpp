#include "store/mask_areas.h"

#include <cmath>

namespace slidemill {
namespace {

// Calls visit(studied pixels, pixels in the mask, the summary or its entry of a region).
template <class Visit>
void ForSlideAndRegions(StepCounts counts, Json& summary, const Visit& visit) {
  std::array<int64_t, 2> of_slide{};
  for (size_t i = 0; i < counts.size(); ++i) of_slide[i % 2] += counts[i];
  visit(static_cast<double>(of_slide[0]), static_cast<double>(of_slide[1]), summary);
  if (!summary.contains("regions")) return;
  counts.resize(2 * (summary["regions"].size() + 1));
  size_t pair = 0;
  for (Json& region : summary["regions"]) {
    pair += 2;
    visit(static_cast<double>(counts[pair]), static_cast<double>(counts[pair + 1]), region);
  }
}

}  // namespace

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

void AddMaskAreas(const Plan& plan, std::vector<StepCounts> counts, Json& summary) {
  counts.resize(plan.steps.size());
  const double mm2 = plan.scale.level0_mpp ? std::pow(plan.scale.PixelSide() / 1000, 2) : NAN;
  if (plan.stained != kNoStep) {
    ForSlideAndRegions(counts[plan.stained], summary, [&](double studied, double stained, Json& entry) {
      (&entry == &summary ? summary["steps"][plan.steps[plan.stained].name] : entry)
          .update({{"stained_area_mm2", Significant(stained * mm2)},
                   {"stained_share", Significant(studied > 0 ? stained / studied : NAN)}});
    });
  }
  if (plan.compartments != kNoStep) {
    const std::vector<ObjectClass>& classes = plan.steps[plan.compartments].type.classes;
    ForSlideAndRegions(counts[plan.compartments], summary, [&](double studied, double inside, Json& entry) {
      entry["areas_mm2"][kCompartmentField] = {{classes[0].name, Significant(inside * mm2)},
                                               {classes[1].name, Significant((studied - inside) * mm2)}};
    });
  }
}

}  // namespace slidemill
