#include "worker/surveyor.h"

#include <cmath>

#include "core/error.h"
#include "kernels/cpu/regions.h"
#include "kernels/cpu/resample.h"
#include "slide/calibration.h"
#include "worker/tissue.h"

namespace slidemill {
namespace {

constexpr int kLargestOverview = 8192;
constexpr double kTypicalMpp = 0.5;  // sizes the tissue mask's cells, and nothing else, where there is no scale
constexpr int kPatchSide = 256;
constexpr int kPatches = 32;

struct Overview {
  Rgb pixels;
  double cell_width;  // in level-0 pixels
  double cell_height;
};

// What cannot be read may be tissue. The tiles under it will tell, and fail the slide if they are damaged too.
Overview ReadOverview(const Slide& slide, double mpp) {
  constexpr Color kAsIfTissue{200, 120, 180};
  constexpr double kSlop = 1.05;
  const SlideInfo& info = slide.info();
  const double wanted =
      std::max(kOverviewMicrons / mpp, std::max(info.size().width, info.size().height) * 1.0 / kLargestOverview);
  const auto downsample = [&](int level) { return 1.0 * info.size().width / info.levels[level].size.width; };
  // JPEG halves the resolution of colour, which a small mark cannot spare. So the level is at least twice as fine.
  int level = 0;
  while (level + 1 < std::ssize(info.levels) && downsample(level + 1) <= wanted * kSlop / 2) ++level;
  const int factor =
      static_cast<int>(std::clamp<double>(wanted * kSlop / downsample(level), 1, cpu::kLargestReduction));
  const Size size = info.levels[level].size;

  Damage damage;
  Overview overview{ReadReduced(slide, level, factor, Rect::Of(size.ReducedBy(factor)), &damage),
                    factor * downsample(level), 1.0 * factor * info.size().height / size.height};
  for (const Rect& chunk : damage) overview.pixels.Fill(Grid{size, {factor, factor}}.CellsUnder(chunk), kAsIfTissue);
  return overview;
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

// Fills in the survey's mask, and returns the tissue without its margin.
TissueMask SurveyTissue(const Slide& slide, const Pipeline& pipeline, Survey& survey) {
  const Scale& scale = survey.scale;
  if (!pipeline.find_tissue) {
    survey.tissue = TissueMask::Everywhere(scale.AnalysisSize());
    return TissueMask::Everywhere(scale.AnalysisSize());
  }
  const double mpp = scale.level0_mpp.value_or(kTypicalMpp);
  const Overview overview = ReadOverview(slide, mpp);
  Tissue tissue = FindTissue(overview.pixels, overview.cell_width * mpp, pipeline.exclude_marks);
  const auto laid_over = [&](Mask cells) {
    return TissueMask{std::move(cells), overview.cell_width / scale.factor, overview.cell_height / scale.factor};
  };
  survey.tissue = laid_over(std::move(tissue.search));
  survey.mark_pixels = AreaOf(laid_over(std::move(tissue.marks)), scale.AnalysisSize());
  if (tissue.is_dark_field) {
    survey.warnings.emplace_back(
        "the background is dark, as in fluorescence, where tissue cannot be told from glass; use `tissue: all`");
  }
  return laid_over(std::move(tissue.solid));
}

// Spreads the patches evenly over those that hold tissue, by golden-ratio steps, which no pattern in the slide falls in
// with.
std::vector<Rect> ChoosePatches(const TissueMask& solid, Size image) {
  const Grid grid{image, {kPatchSide, kPatchSide}};
  std::vector<Rect> candidates;
  for (int cell = 0; cell < grid.count(); ++cell) {
    if (solid.Touches(grid.Cell(cell))) candidates.push_back(grid.Cell(cell));
  }
  if (candidates.size() <= kPatches) return candidates;
  std::vector<Rect> patches;
  for (size_t i = 0; i < kPatches; ++i) {
    const size_t first = i * candidates.size() / kPatches;
    const size_t count = (i + 1) * candidates.size() / kPatches - first;
    patches.push_back(candidates[first + (i * 40503 % 65536) * count / 65536]);
  }
  return patches;
}

Mask TissueInCore(const TissueMask& solid, const Frame& frame) {
  Mask counted(frame.window.size());
  for (int y = frame.core.y0; y < frame.core.y1; ++y) {
    for (int x = frame.core.x0; x < frame.core.x1; ++x) {
      if (solid.Contains({x, y})) counted.Set(x - frame.window.x0, y - frame.window.y0);
    }
  }
  return counted;
}

// One step at a time, since a later estimate may depend on an earlier one.
void EstimateArguments(const Slide& slide, const Pipeline& pipeline, const TissueMask& solid, Survey& survey) {
  Plan plan = PlanFor(pipeline, survey);
  for (int step = 1; step < std::ssize(plan.steps); ++step) {
    const Operation& operation = *plan.steps[step].operation;
    const auto estimator = operation.estimator ? operation.estimator(plan.steps[step].signature) : nullptr;
    if (!estimator) continue;
    for (const Rect& patch : ChoosePatches(solid, plan.scale.AnalysisSize())) {
      const Frame frame = plan.FrameAround(patch, survey.tissue);
      std::vector<Value> values(plan.steps.size());
      Damage damage;
      values[0] = ReadReduced(slide, 0, plan.scale.factor, frame.window, survey.skip_damaged ? &damage : nullptr);
      ComputeInputsOf(plan, step, frame, values);
      estimator->Add(plan.CallOf(step, frame, values), TissueInCore(solid, frame));
    }
    const Estimates estimates = estimator->Finish();
    survey.estimates[step] = estimates.values;
    if (!estimates.warning.empty() && std::ranges::count(survey.warnings, estimates.warning) == 0)
      survey.warnings.push_back(estimates.warning);
    plan = PlanFor(pipeline, survey);
  }
}

}  // namespace

Survey TakeSurvey(const Slide& slide, const Pipeline& pipeline, Survey survey) {
  const SlideInfo& info = slide.info();
  survey.warnings = info.warnings;
  survey.truncated = !info.truncation.empty();
  if (survey.truncated && !survey.skip_damaged) {
    throw SlideError("{}; copy it again, or analyse what is left with --skip-damaged", info.truncation);
  }
  if (survey.truncated) survey.warnings.push_back(info.truncation);

  const Calibration calibration = Calibrate(info, survey.origin.given_mpp);
  if (!calibration.mpp && pipeline.NeedsScale()) throw SlideError("{}", calibration.lack);
  if (!calibration.warning.empty()) survey.warnings.push_back(calibration.warning);
  survey.scale = ChooseScale(pipeline, info.size(), calibration.mpp);
  survey.mpp_source = calibration.source;
  survey.bounds_origin = info.bounds_origin;
  if (pipeline.resolution && survey.scale.PixelSide() > 1.5 * *pipeline.resolution) {
    survey.warnings.push_back(
        fmt::format("the slide's {:.3g} um per pixel is much coarser than the pipeline's resolution of {}um",
                    survey.scale.PixelSide(), *pipeline.resolution));
  }
  if (int64_t{survey.Tiling().columns()} * survey.Tiling().rows() > Slide::kMostChunks) {
    throw SlideError("the slide makes more tiles than the limit of {}; use a larger --tile-size", Slide::kMostChunks);
  }

  const TissueMask solid = SurveyTissue(slide, pipeline, survey);
  survey.tissue_pixels = AreaOf(solid, survey.scale.AnalysisSize());
  EstimateArguments(slide, pipeline, solid, survey);
  return survey;
}

Plan PlanFor(const Pipeline& pipeline, const Survey& survey) {
  Plan plan = MakePlan(pipeline, survey.scale);
  for (const auto& [step, parameters] : survey.estimates) {
    for (const auto& [name, value] : parameters) plan.steps.at(step).signature.args.Set(name, value);
  }
  return plan;
}

}  // namespace slidemill
