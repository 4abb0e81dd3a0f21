#include "api/preview.h"

#include "api/inputs.h"
#include "core/error.h"
#include "core/log.h"
#include "core/parallel.h"
#include "input/resampling.h"
#include "ops/models/user_model.h"
#include "pipeline/survey/surveyor.h"
#include "report/drawing.h"
#include "report/preview_page.h"
#include "results/journal/tiles_in_memory.h"
#include "results/writers/export.h"
#include "worker/resources.h"

namespace slidemill {
namespace {

constexpr int kLargestView = 4096;

// The part of the region that is on the slide.
Rect FitRegion(const Rect& wanted, const Scale& scale) {
  const Rect region = wanted.Intersection(Rect::Of(scale.level0));
  if (region.empty()) {
    throw UsageError(
        "--region lies outside the slide: expected x below {} and y below {}, in pixels of level 0, but found {} and "
        "{}",
        scale.level0.width, scale.level0.height, wanted.x0, wanted.y0);
  }
  if (region.size().Longest() > kLargestView * scale.factor) {
    throw UsageError("--region is too large: expected at most {} pixels a side, but found {} x {}",
                     static_cast<int>(kLargestView * scale.factor), region.width(), region.height());
  }
  if (region != wanted)
    log::Warning("--region is cut to {} x {} pixels at the slide's edge", region.width(), region.height());
  return region;
}

RegionMap AsRegionMap(const Rect& box, Size slide) {
  const auto corner = [](int x, int y) { return Level0Position{1.0 * x, 1.0 * y}; };
  const Region::Ring ring{corner(box.x0, box.y0), corner(box.x1, box.y0), corner(box.x1, box.y1),
                          corner(box.x0, box.y1)};
  return {{Region{.polygons = {Region::Polygon{ring}}}}, slide};
}

// It holds the anchor of every object whose centroid is in the region.
Rect CoreAround(const Rect& view, const Plan& plan) {
  return view.Grown(plan.max_object_size).Intersection(Rect::Of(plan.scale.AnalysisSize()));
}

// Returns how many there are.
size_t PublishObjects(const SlideFiles& files, const Plan& plan, const Frame& frame, const std::vector<Value>& values,
                      const Survey& survey, const Path& folder) {
  const BatchMaker batches(plan, survey);
  const SlidePass slide_pass(plan, {batches.schema()});
  TilesInMemory tiles(files, plan, survey, batches);
  tiles.Add(frame, values);
  Batch batch = std::move(tiles).Join();
  slide_pass.RunAndKeep(batch);
  const ObjectsInMemory objects(slide_pass.schema(), std::move(batch));
  for (const Format* format : FormatsNamed(survey.outputs)) {
    DraftFile file(folder / format->file_name);
    WriteDataFile(*format, {&objects}, file);
    file.Publish();
  }
  return objects.batch().size();
}

}  // namespace

PreviewResult PreviewRegion(const JobOptions& options, const Rect& wanted) try {
  Pipeline pipeline = LoadPipeline(SourceOf(options));
  if (pipeline.Sets() > 1) {
    log::Warning("a preview shows only the first set of objects, before its steps on the whole slide");
    pipeline.slide_steps.clear();
    pipeline.reported_subset = kNoStep;
  }
  const Cohort cohort = CohortOf(options, pipeline);
  if (cohort.slides.size() != 1)
    throw UsageError("preview takes one slide, but {} holds {}", options.inputs[0], cohort.slides.size());
  if (options.out.empty()) throw UsageError("-o needs the name of a folder");
  const std::atomic<int> idle_cores = options.threads.value_or(CoresOfProcess()) - 1;
  const SpareCores spare(idle_cores);
  for (const auto& model : pipeline.UsersModels()) model->SetThreads(idle_cores + 1);

  SlideInput input = cohort.slides[0];
  if (!input.objects.empty() || !input.earlier.empty())
    throw UsageError("preview cannot import objects; give it their labels.tif with --labels");
  input.roi.clear();
  SlideFiles files(input, {}, pipeline.composite);
  Survey survey;
  survey.is_brief = true;
  survey.outputs = {"table", "geojson"};
  survey.skip_damaged = options.skip_damaged;
  survey.tile_size = Slide::kLargestSide;
  survey.origin = OriginOf(input);
  survey = TakeSurvey(files, pipeline, std::move(survey));
  const Plan plan = PlanFor(pipeline, survey);
  const double factor = plan.scale.factor;
  const Rect region = FitRegion(wanted, plan.scale);
  const Rect view = plan.scale.FromLevel0(region);
  files.regions = AsRegionMap(region, plan.scale.level0);
  const Frame frame = files.FrameAround(CoreAround(view, plan), plan, survey);

  Damage damage;
  const auto read = [&](double reduction, const Rect& area) {
    return ReadResampled(files.PixelsFor(survey), reduction, area, options.skip_damaged ? &damage : nullptr);
  };
  std::vector<Value> values = ComputeEveryStep(plan, frame, read(factor, frame.window));
  const bool shows_level0 = region.size().Longest() <= kLargestView;
  Preview preview{.slide_name = input.id,
                  .region = region,
                  .pipeline = pipeline,
                  .plan = plan,
                  .view = view.Moved(-frame.window.origin()),
                  .values = values,
                  .tissue = shows_level0 ? read(1, plan.scale.ToLevel0(view)) : read(factor, view),
                  .zoom = shows_level0 ? factor : 1,
                  .warnings = survey.warnings};
  if (!survey.tissue.Touches(view))
    preview.warnings.emplace_back("the survey found no tissue in the region, so no object there counts");
  if (plan.joins) preview.warnings.emplace_back("objects that reach far beyond the region are cut there");
  if (!plan.slide_steps.empty())
    preview.warnings.emplace_back("the steps that look at other objects see only those in the region");
  for (const std::string& warning : preview.warnings) log::Warning("{}", warning);

  const ScratchFolder draft(options.out);
  MakeFolder(draft.path);
  PreviewResult result{Path(options.out) / kPreviewPageName};
  if (plan.objects != kNoStep) {
    preview.objects = PublishObjects(files, plan, frame, values, survey, draft.path);
    result.objects = preview.objects;
  }
  for (const int step : plan.features) {
    if (const auto& draw = plan.steps[step].operation->illustrate)
      preview.illustrations[step] = draw(plan.CallOf(step, frame, values));
  }
  PublishPreview(std::move(preview), draft.path, options.out, {input.file, input.labels});
  return result;
} catch (const SlideError& error) {
  throw SlideError("{}: {}", options.inputs[0], error.what());
}

}  // namespace slidemill
