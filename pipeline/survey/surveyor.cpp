#include "pipeline/survey/surveyor.h"

#include <cmath>

#include "core/error.h"
#include "input/calibration.h"
#include "input/channels/composite.h"
#include "input/overview.h"
#include "kernels/cpu/components.h"
#include "pipeline/survey/empty_tiles.h"
#include "pipeline/survey/estimates.h"
#include "pipeline/survey/label_survey.h"
#include "pipeline/survey/quality.h"
#include "pipeline/survey/region_survey.h"
#include "pipeline/survey/sampling.h"
#include "pipeline/survey/slide_memory.h"

namespace slidemill {
namespace {

constexpr double kTypicalMpp = 0.5;  // sizes the tissue mask's cells, and nothing else, where there is no scale
constexpr int kCropSide = 288;       // in level-0 pixels
constexpr int kCrops = 12;

// What cannot be decoded may be tissue. The tiles under it will tell, and fail the slide if they are damaged too.
// JPEG halves the resolution of colour, which a small mark cannot spare. So the level is at least three times as fine.
Overview OverviewForTissue(const Slide& slide, MemoryLimit memory, double mpp) {
  constexpr Color kAsIfTissue{200, 120, 180};
  constexpr double kBytesPerCell = 4.5;  // its colour, and the masks
  const Size size = slide.info().size();
  const double cell = OverviewCellFor(size, mpp);
  const double cells = static_cast<double>(size.Area()) / std::max(cell * cell, 1.0);
  memory.Require(static_cast<int64_t>(kBytesPerCell * cells), "the slide's overview");
  return ReadOverview(slide, cell, 3, kAsIfTissue);
}

// Tissue is looked for in one channel: that which the pipeline begins with, or else that of DNA, or else the first.
std::unique_ptr<Slide> ChannelForTissue(const SlideFiles& files, const Pipeline& pipeline) {
  if (!files.channels) return nullptr;
  const std::string name = pipeline.LeadingChannel().value_or(UsualDisplays(*files.channels)[0].channel);
  return pipeline.find_tissue ? ComposeForTissue(files.channels, name) : Compose(files.channels, {{name}});
}

// In analysis pixels. The last cells may reach past the image.
double AreaOf(const TissueMask& mask, Size image) {
  double area = 0;
  for (const Run& run : cpu::FindRuns(mask.cells)) {
    const double width = std::min<double>(run.x1 * mask.cell_width, image.width) - run.x0 * mask.cell_width;
    area += width * (std::min<double>((run.y + 1) * mask.cell_height, image.height) - run.y * mask.cell_height);
  }
  return area;
}

FoundTissue LookForTissue(const SlideFiles& files, const Pipeline& pipeline, double mpp) {
  const std::unique_ptr<Slide> channel = ChannelForTissue(files, pipeline);
  const Overview overview = OverviewForTissue(channel ? *channel : *files.slide, files.memory.limit, mpp);
  FoundTissue found{channel ? FindTissueInDark(overview.pixels.channels[0], overview.cell_width * mpp)
                            : FindTissue(overview.pixels, overview.cell_width * mpp, pipeline.exclude_marks),
                    overview.cell_width, overview.cell_height};
  if (overview.is_damaged) found.damaged_level = overview.level;
  if (!channel && overview.pixels.size().Longest() >= kThumbnailSide / 2)
    found.thumbnail = ShrinkToFit(overview.pixels, kThumbnailSide);
  return found;
}

// A run never uses the cache, so that its results rest on its inputs alone. A small slide is not worth a file.
FoundTissue RecallOrLookForTissue(const SlideFiles& files, const Pipeline& pipeline, const Survey& survey,
                                  KnownTissue& known) {
  constexpr int64_t kSmallestKept = 1 << 24;
  const double mpp = survey.scale.level0_mpp.value_or(kTypicalMpp);
  const PlaneChoice planes = survey.origin.planes.value_or(PlaneChoice());
  const std::string key = fmt::format(
      "{} {} {} {} {} {} {} {} {} {}", survey.origin.input, files.versions.OfSlide(), survey.origin.series.value_or(-1),
      mpp, pipeline.exclude_marks, files.channels != nullptr, planes.z_plane.value_or(-1),
      planes.time_point.value_or(-1), planes.channel_names, pipeline.LeadingChannel().value_or(""));
  if (known.contains(key)) return known[key].Share();
  const bool uses_cache = survey.is_brief && survey.scale.level0.Area() >= kSmallestKept;
  if (std::optional<FoundTissue> kept = uses_cache ? RecallTissue(key) : std::nullopt) return std::move(*kept);
  const FoundTissue& found = known[key] = LookForTissue(files, pipeline, mpp);
  if (uses_cache && !found.damaged_level) KeepTissue(key, found);
  return found.Share();
}

// Fills in the survey's mask, and returns the tissue without its margin.
TissueMask SurveyTissue(const SlideFiles& files, const Pipeline& pipeline, Survey& survey, KnownTissue& known) {
  const Scale& scale = survey.scale;
  if (!pipeline.find_tissue) {
    survey.tissue = TissueMask::Everywhere(scale.AnalysisSize());
    return TissueMask::Everywhere(scale.AnalysisSize());
  }
  FoundTissue found = RecallOrLookForTissue(files, pipeline, survey, known);
  if (const int level = found.damaged_level.value_or(0); level > 0) {
    survey.warnings.push_back(
        fmt::format("level {} of the pyramid is damaged, and counts as tissue there, which may change the results; "
                    "copy the file again",
                    level));
  }
  survey.thumbnail = std::move(found.thumbnail);
  Tissue& tissue = found.tissue;
  const auto laid_over = [&](Mask cells) {
    return TissueMask{std::move(cells), found.cell_width / scale.factor, found.cell_height / scale.factor};
  };
  survey.tissue = laid_over(std::move(tissue.search));
  survey.mark_pixels = AreaOf(survey.marks.emplace(laid_over(std::move(tissue.marks))), scale.AnalysisSize());
  if (pipeline.image == kNoStep && !cpu::FindRuns(tissue.canvas).empty()) {  // an image keeps its pixels
    survey.canvas = TissueMask{std::move(tissue.canvas), found.cell_width, found.cell_height};
  }
  if (tissue.is_dark_field) {
    survey.stain = "fluorescence";
    survey.warnings.emplace_back(
        "the background is dark, as in fluorescence, where tissue cannot be told from glass; use cells-fluorescence, "
        "or `tissue: all`");
  }
  return laid_over(std::move(tissue.solid));
}

// Crops at the slide's edge move inwards, so that all are of one size.
std::vector<Rect> ChooseCrops(const SlideFiles& files, const TissueMask& solid, const Scale& scale) {
  const int side = static_cast<int>(std::ceil(kCropSide / scale.factor));
  std::vector<Rect> cells = CellsWithTissue(solid, {scale.AnalysisSize(), {side, side}});
  if (files.regions) {
    std::erase_if(cells, [&](const Rect& cell) {
      return !files.regions->RegionAt(
          {(cell.x0 + cell.x1) * scale.factor / 2.0, (cell.y0 + cell.y1) * scale.factor / 2.0});
    });
  }
  std::vector<Rect> crops = Sample(cells, kCrops);
  for (Rect& crop : crops) crop = {std::max(crop.x1 - side, 0), std::max(crop.y1 - side, 0), crop.x1, crop.y1};
  return crops;
}

void WarnOfResolution(double resolution, Survey& survey) {
  const double mpp = survey.scale.level0_mpp.value_or(0);
  if (mpp <= 1.5 * resolution) return;
  survey.warnings.push_back(fmt::format(
      "the slide's {:.3g} um per pixel is much coarser than the pipeline's resolution of {}um", mpp, resolution));
}

void SurveyScale(const SlideFiles& files, const Pipeline& pipeline, Survey& survey) {
  const SlideInfo& info = files.slide->info();
  const Calibration calibration = Calibrate(info, survey.origin.given_mpp);
  if (!calibration.mpp && pipeline.NeedsScale()) throw SlideError("{}", calibration.lack);
  if (!calibration.warning.empty()) survey.warnings.push_back(calibration.warning);
  survey.scale = files.imported_scale ? *files.imported_scale : ChooseScale(pipeline, info.size(), calibration.mpp);
  survey.mpp_source = calibration.source;
  survey.bounds_origin = info.bounds_origin;
  if (pipeline.resolution && pipeline.labels == kNoStep) WarnOfResolution(*pipeline.resolution, survey);
}

void WarnOfFrames(const SlideFiles& files, const Pipeline& pipeline, Survey& survey) {
  const SlideInfo& info = files.slide->info();
  if (!info.orientation_doubt.empty() && (files.labels || files.regions)) {
    survey.warnings.push_back(fmt::format("{}; check with `slidemill preview` and overview.png that the {} fit it",
                                          info.orientation_doubt, files.labels ? "labels" : "regions"));
  }
  if (pipeline.image != kNoStep && info.bounds_origin != Point()) {
    survey.warnings.push_back(
        fmt::format("image.tif does not keep the slide's bounds, so regions that were drawn on the slide in QuPath "
                    "need an offset of "
                    "x = {}, y = {} on it",
                    info.bounds_origin.x, info.bounds_origin.y));
  }
}

}  // namespace

void CheckIsWhole(const SlideInfo& info, bool skip_damaged) {
  if (info.truncation.empty() || skip_damaged) return;
  throw SlideError("{}; copy it again, or analyse what is left with --skip-damaged", info.truncation);
}

Survey TakeSurvey(const SlideFiles& files, const Pipeline& pipeline, Survey survey, KnownTissue& known) {
  const SlideInfo& info = files.slide->info();
  survey.warnings = info.warnings;
  survey.joins = pipeline.JoinsObjects();
  survey.truncated = !info.truncation.empty();
  CheckIsWhole(info, survey.skip_damaged);
  if (survey.truncated) survey.warnings.push_back(info.truncation);

  if (files.channels) survey.channels = files.channels->Names();
  SurveyScale(files, pipeline, survey);
  WarnOfFrames(files, pipeline, survey);
  std::optional<LabelCensus> labels;
  const bool has_tiles = !files.imported_scale || pipeline.NeedsPixels();
  if (pipeline.labels != kNoStep && has_tiles) labels = SurveyLabels(files, pipeline, survey);
  if (int64_t{survey.Tiling().columns()} * survey.Tiling().rows() > Slide::kMostChunks) {
    throw SlideError("the slide makes more tiles than the limit of {}; use a larger --tile-size", Slide::kMostChunks);
  }
  FitTilesToMemory(files, MakePlan(pipeline, survey.scale, survey.channels), labels, survey);

  const std::unique_ptr<Slide> channel = ChannelForTissue(files, pipeline);
  std::string missing = DescribeMissingTissue(channel ? *channel : *files.slide,
                                              survey.scale.level0_mpp.value_or(kTypicalMpp), channel != nullptr);
  if (missing.empty() && files.channels) missing = DescribeHoles(*files.channels);
  if (!missing.empty()) survey.warnings.push_back(missing);
  TissueMask solid = SurveyTissue(files, pipeline, survey, known);
  if (pipeline.PartsTissue()) survey.tissue = solid.Scaled(1);  // The margin of glass would pass for stroma.
  const std::optional<Color> glass = has_tiles ? FindGlass(files, pipeline, solid, survey) : std::nullopt;
  SurveyQuality(files, pipeline, glass.value_or(kWhite), solid, survey);
  survey.tissue_pixels = AreaOf(solid, survey.scale.AnalysisSize());
  if (files.regions) SurveyRegions(files, MakePlan(pipeline, survey.scale, survey.channels), solid, survey);
  if (pipeline.objects != kNoStep) survey.crops = ChooseCrops(files, solid, survey.scale);
  EstimateArguments(files, pipeline, solid, glass, survey);
  if (!has_tiles) survey.cores.emplace();
  survey.solid_tissue = std::move(solid);
  return survey;
}

Plan PlanFor(const Pipeline& pipeline, const Survey& survey) {
  Plan plan = MakePlan(pipeline, survey.scale, survey.channels);
  for (const auto& [step, parameters] : survey.estimates) {
    for (const auto& [name, value] : parameters) plan.steps.at(step).signature.args.Set(name, value);
  }
  return plan;
}

}  // namespace slidemill
