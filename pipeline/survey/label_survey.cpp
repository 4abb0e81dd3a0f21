#include "pipeline/survey/label_survey.h"

#include <malloc.h>

#include "core/error.h"
#include "pipeline/survey/label_fit.h"

namespace slidemill {
namespace {

void FitToSlide(const LabelFile& labels, const Slide& pixels, Survey& survey) try {
  const SlideInfo& slide = pixels.info();
  const LabelFit fit =
      FitLabels(labels, slide.size(), survey.scale.level0_mpp, Rect::At(slide.bounds_origin, slide.bounds_size));
  RequireNoCrop(labels, fit, pixels, survey.scale.level0_mpp);
  survey.scale.factor = fit.factor;
  survey.label_changes.offset = fit.offset;
} catch (const SlideError& error) {
  if (pixels.info().orientation_doubt.empty()) throw;
  throw SlideError("{}; {}", error.what(), pixels.info().orientation_doubt);
}

// A mask of one piece keeps its number.
LabelCensus CountAndSplit(const SlideFiles& files, int max_object_size, Survey& survey) {
  const auto count = [&](std::shared_ptr<const LabelFile> labels) {
    return TakeCensus(*MoveLabels(std::move(labels), survey.label_changes.offset), max_object_size, files.memory.limit);
  };
  LabelCensus as_stored = count(files.labels);
  if (!as_stored.may_be_binary || files.imported_scale) return as_stored;
  LabelCensus as_pieces = count(SplitIntoPieces(*files.labels, files.memory.limit));
  if (as_pieces.labels == 1) return as_stored;
  survey.label_changes.is_split = true;
  survey.warnings.push_back(fmt::format(
      "the label image is a binary mask, so each of its {} pieces is an object, and objects that touch are one",
      as_pieces.labels));
  return as_pieces;
}

}  // namespace

LabelCensus SurveyLabels(const SlideFiles& files, const Pipeline& pipeline, Survey& survey) {
  if (!files.labels)
    throw SlideError("the pipeline reads `labels`, but the manifest names no label image for this slide");
  if (!files.labels->warning().empty()) survey.warnings.push_back(files.labels->warning());
  const double wanted = survey.scale.factor;
  if (const std::optional<LabelFit> stated = StatedFit(*files.labels, files.slide->info())) {
    survey.scale.factor = stated->factor;
    survey.label_changes.offset = stated->offset;
  } else if (!files.imported_scale && files.labels->size() != survey.scale.AnalysisSize()) {
    FitToSlide(*files.labels, *files.slide, survey);
  }
  if (pipeline.resolution && wanted != survey.scale.factor) {
    survey.warnings.push_back(
        fmt::format("the label image's {:.3g} um per pixel takes the place of the pipeline's resolution",
                    survey.scale.PixelSide()));
  }
  const Plan plan = MakePlan(pipeline, survey.scale);
  LabelCensus census = CountAndSplit(files, plan.max_object_size, survey);
  malloc_trim(0);  // the census has freed a small block for each label, which tiles could not use
  survey.large_labels = census.large;
  const auto first = std::ranges::find_if_not(census.large, &LargeLabel::IsMeasured);
  if (first == census.large.end() || !plan.ReportsImportedLabels()) return census;
  survey.warnings.push_back(
      fmt::format("{} label(s) are wider or taller than the limit of {}px, such as number {} with {} x {}; their "
                  "rows hold only position and area",
                  std::ranges::count(census.large, false, &LargeLabel::IsMeasured), LargeLabel::kLargestMeasured,
                  first->id, first->box.width(), first->box.height()));
  return census;
}

}  // namespace slidemill
