#include "results/summary/slide_figures.h"

#include <numeric>

#include "core/numbers.h"
#include "ops/fidelity.h"
#include "pipeline/table.h"
#include "results/summary/mask_area.h"

namespace slidemill {
namespace {

double DamagedPixels(const Survey& survey, const Totals& totals) {
  double level0_pixels = 0;
  for (const Rect& chunk : totals.damage) level0_pixels += static_cast<double>(chunk.size().Area());
  return level0_pixels / survey.scale.factor / survey.scale.factor;
}

void AddWarnings(const Survey& survey, const Plan& plan, const Totals& totals, Summary& summary) {
  const auto area = [&scale = survey.scale](double pixels) {
    return FormatSignificant(pixels * scale.PixelSide() * scale.PixelSide()) + (scale.level0_mpp ? " um2" : " pixels");
  };
  for (const std::string& warning : survey.warnings) summary.AddWarning(warning);
  if (!totals.damage.empty()) {
    summary.AddWarning(fmt::format("{} in {} damaged tile(s) were left out, the first at x = {}, y = {}",
                                   area(DamagedPixels(survey, totals)), totals.damage.size(), totals.damage[0].x0,
                                   totals.damage[0].y0));
  }
  if (totals.oversize_pixels > 0) {
    summary.AddWarning(fmt::format("{} of objects wider or taller than max_object_size ({}px) were left out",
                                   area(static_cast<double>(totals.oversize_pixels)), plan.max_object_size));
  }
}

SlideRow MakeRow(const Survey& survey, bool has_objects, const Totals& totals) {
  SlideRow row{.tiles = static_cast<int>(survey.TilesWithTissue().size()),
               .stain = survey.stain,
               .blurred_share = survey.blurred_share};
  if (has_objects) row.objects = totals.objects;
  row.status = row.tiles == 0 ? Status::kNoTissue : Status::kOk;
  if (!totals.damage.empty() || survey.truncated) row.status = Status::kPartial;

  const Scale& scale = survey.scale;
  row.Figure("width") = scale.level0.width;
  row.Figure("height") = scale.level0.height;
  if (!scale.level0_mpp) return row;
  const auto set = [&row](std::string_view name, double value) {
    row.Figure(name) = IfDefined(RoundToSignificant(value));
  };
  const double um2 = scale.PixelSide() * scale.PixelSide();
  const double tissue_mm2 = survey.tissue_pixels * um2 / 1e6;
  set("mpp", *scale.level0_mpp);
  set("analysis_mpp", scale.PixelSide());
  set("tissue_area_mm2", tissue_mm2);
  if (has_objects) set("objects_per_mm2", Density(totals.objects, tissue_mm2));
  if (totals.objects > 0)
    set("mean_area_um2", static_cast<double>(totals.object_pixels) * um2 / static_cast<double>(totals.objects));
  if (has_objects) set("oversize_area_um2", static_cast<double>(totals.oversize_pixels) * um2);
  set("marks_area_mm2", survey.mark_pixels * um2 / 1e6);
  set("damaged_area_mm2", DamagedPixels(survey, totals) * um2 / 1e6);
  return row;
}

RegionSummary SummaryOf(const SurveyedRegion& region, int64_t objects, const Scale& scale) {
  const double mm2 = scale.level0_mpp ? UnitFactor(Column::Dimension::kArea, scale) / 1e6 : NAN;
  return {.name = region.name,
          .class_name = region.class_name,
          .objects = objects,
          .area_px = RoundToSignificant(region.pixels * scale.factor * scale.factor),
          .area_mm2 = RoundToSignificant(region.pixels * mm2),
          .objects_per_mm2 = Density(objects, region.pixels * mm2),
          .tissue_mm2 = RoundToSignificant(region.tissue_pixels * mm2),
          .objects_per_tissue_mm2 = Density(objects, region.tissue_pixels * mm2)};
}

// An image's figures are left out if some of its records are too old to hold them.
void AddFiguresOfSteps(const Plan& plan, const Totals& totals, Summary& summary) {
  for (size_t index = 0; index < std::min(plan.steps.size(), totals.counts.size()); ++index) {
    const Plan::Step& step = plan.steps[index];
    const StepCounts& counts = totals.counts[index];
    if (counts.empty()) continue;
    if (index == 0 && PixelsCompared(counts) == plan.scale.AnalysisSize().Area())
      summary.image = Rounded(SummarizeComparison(counts));
    if (index > 0 && step.Declared().summarize)
      summary.steps[step.name] = Rounded(step.Declared().summarize(step.signature, counts));
  }
}

StudiedArea::Areas SumOf(const std::vector<StudiedArea::Areas>& by_region) {
  StudiedArea::Areas sum;
  for (const auto& [all, studied, epithelium] : by_region)
    sum = {sum.all + all, sum.studied + studied, sum.epithelium + epithelium};
  return sum;
}

}  // namespace

double Density(int64_t objects, double mm2) {
  return RoundToSignificant(mm2 > 0 ? static_cast<double>(objects) / mm2 : NAN);
}

StepFigures FiguresOf(const ColumnTotals& column) {
  if (column.count() == 0)
    return {
        {"count", column.count()}, {"mean", kUndefined}, {"std", kUndefined}, {"min", kUndefined}, {"max", kUndefined}};
  return Rounded({{"count", column.count()},
                  {"mean", column.Mean()},
                  {"std", column.Deviation()},
                  {"min", column.min()},
                  {"max", column.max()}});
}

Summary SummaryOfTiles(const SlideInput& slide, const Survey& survey, const Plan& plan, const Totals& totals,
                       const Distributions& distributions) {
  Summary summary{.id = slide.id,
                  .path = slide.path,
                  .row = MakeRow(survey, plan.objects != kNoStep, totals),
                  .origin = survey.origin,
                  .channels = survey.channels};
  AddWarnings(survey, plan, totals, summary);
  if (survey.scale.level0_mpp) summary.mpp_source = survey.mpp_source;
  for (const auto& [step, parameters] : survey.estimates) {
    for (const auto& [name, value] : parameters) summary.surveyed[plan.steps[step].name + "." + name] = value;
  }
  for (const Rect& chunk : totals.damage) summary.damage.push_back(chunk.origin());
  for (size_t i = 0; i < survey.regions.size(); ++i)
    summary.regions.push_back(SummaryOf(survey.regions[i], distributions.by_region[i], survey.scale));
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    const Column& column = plan.columns[i];
    if (column.dimension == Column::Dimension::kPosition || !column.classes.empty()) continue;
    summary.features[ColumnName(column, plan.scale)] =
        FiguresOf(i < totals.columns.size() ? totals.columns[i] : ColumnTotals());
  }
  AddFiguresOfSteps(plan, totals, summary);
  return summary;
}

Summary CarryOver(Summary earlier, const Summary& own) {
  earlier.id = own.id;
  earlier.row.tiles = own.row.tiles;
  earlier.origin = own.origin;
  earlier.image.clear();
  earlier.sets.clear();
  earlier.files.reset();
  earlier.surveyed.Update(own.surveyed);
  for (const std::string& warning : own.warnings) earlier.AddWarning(warning);
  if (own.row.status == Status::kPartial) earlier.row.status = Status::kPartial;
  return earlier;
}

void LeaveOutDamage(const std::vector<double>& lost, const Scale& scale, Summary& summary) {
  if (!scale.level0_mpp) return;
  const auto reduced = [&](double mm2, double pixels) {
    return RoundToSignificant(std::max(0.0, mm2 - pixels * scale.Level0Mm2()));
  };
  SlideRow& row = summary.row;
  row.Figure("tissue_area_mm2") = reduced(summary.TissueMm2(), std::accumulate(lost.begin(), lost.end(), 0.0));
  if (row.objects) row.Figure("objects_per_mm2") = IfDefined(Density(*row.objects, summary.TissueMm2()));
  for (size_t i = 0; i < summary.regions.size() && i + 1 < lost.size(); ++i) {
    RegionSummary& region = summary.regions[i];
    region.tissue_mm2 = reduced(region.tissue_mm2, lost[i + 1]);
    region.objects_per_tissue_mm2 = Density(region.objects, region.tissue_mm2);
  }
}

void ReplaceAreas(const SlideLayout& layout, const Scale& scale, Summary& summary) {
  const std::vector<StudiedArea::Areas> areas = StudiedArea(layout, scale.level0).AreasOfRegions();
  const double pixel = scale.factor * scale.factor;
  std::vector<RegionSummary> regions;
  for (const Region& region : layout.regions()) {
    const StudiedArea::Areas& own = areas[regions.size() + 1];
    if (!region.is_ignored)
      regions.push_back(SummaryOf({region.name, region.class_name, own.all / pixel, own.studied / pixel}, 0, scale));
  }
  if (!regions.empty()) summary.regions = regions;
  if (!regions.empty() && !layout.tissue) summary.AddWarning(kNoTissueWarning);
  if ((regions.empty() || !layout.drawings.back().confines) && layout.corrections.left_out.empty()) return;
  summary.row.Figure("tissue_area_mm2") = IfDefined(RoundToSignificant(SumOf(areas).studied * scale.Level0Mm2()));

  // An earlier run's areas are of more tissue than is studied now, and no pixel is read to measure them again.
  summary.areas.clear();
  summary.steps.EraseIf(MaskArea::IsAmong<StepFigures>);
}

void AddAreasOfCompartments(const SlideLayout& layout, const Scale& scale, Summary& summary) {
  if (!layout.epithelium) return;
  const auto in_mm2 = [mm2 = scale.Level0Mm2()](const StudiedArea::Areas& areas) {
    return Rounded({{kEpitheliumClass, areas.epithelium * mm2},
                    {kStromaClass, std::max(areas.studied - areas.epithelium, 0.0) * mm2}});
  };
  const std::vector<StudiedArea::Areas> areas = StudiedArea(layout, scale.level0).AreasOfRegions();
  summary.areas[kCompartmentField] = in_mm2(SumOf(areas));
  for (size_t i = 0; i < summary.regions.size(); ++i)
    summary.regions[i].areas[kCompartmentField] = in_mm2(areas.at(i + 1));
}

void AddSet(const std::string& name, Summary set, Summary& summary) {
  for (const std::string& warning : set.warnings) {
    if (std::ranges::count(summary.warnings, warning) == 0) summary.AddWarning(fmt::format("{}: {}", name, warning));
  }
  if (set.row.status == Status::kPartial) summary.row.status = Status::kPartial;
  summary.sets.emplace_back(std::move(set)).set_name = name;
}

}  // namespace slidemill
