#include "api/preview.h"

#include "api/inputs.h"
#include "api/job_in_memory.h"
#include "core/error.h"
#include "core/log.h"
#include "core/parallel.h"
#include "input/resampling.h"
#include "ops/models/user_model.h"
#include "report/preview_page.h"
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

// The core holds the anchor of every object whose centroid is in the region.
Rect CoreAround(const Rect& view, const Plan& plan) {
  return view.Grown(plan.max_object_size).Intersection(Rect::Of(plan.scale.AnalysisSize()));
}

// Runs one set on the region, and keeps the result of every step.
Preview PreviewSet(JobInMemory::Set& set, const Rect& region) {
  SlideFiles& files = *set.files;
  const Plan& plan = *set.plan;
  const double factor = plan.scale.factor;
  const Rect view = plan.scale.FromLevel0(region);
  if (!set.pipeline.MakesRegions()) files.regions = AsRegionMap(region, plan.scale.level0);
  const Frame frame = files.FrameAround(CoreAround(view, plan), plan, set.survey);

  Damage damage;
  const auto read = [&](double reduction, const Rect& area) {
    return ReadResampled(files.PixelsFor(set.survey), reduction, area, set.survey.skip_damaged ? &damage : nullptr);
  };
  const bool shows_level0 = region.size().Longest() <= kLargestView;
  Preview preview{.pipeline = set.pipeline,
                  .plan = plan,
                  .view = view.Moved(-frame.window.origin()),
                  .values = ComputeEveryStep(plan, frame, read(factor, frame.window)),
                  .tissue = shows_level0 ? read(1, plan.scale.ToLevel0(view)) : read(factor, view),
                  .zoom = shows_level0 ? factor : 1};
  for (const int step : plan.features) {
    if (const auto& draw = plan.steps[step].operation->illustrate)
      preview.illustrations[step] = draw(plan.CallOf(step, frame, preview.values));
  }
  if (plan.objects == kNoStep) return preview;
  TilesInMemory tiles(files, plan, set.survey, set.batches);
  tiles.Add(frame, preview.values);
  set.found = std::move(tiles).Join();
  return preview;
}

std::vector<std::string> LimitsOfPreview(JobInMemory& job, const Rect& region) {
  const auto any_set = [&](const auto& holds) { return std::ranges::any_of(job.sets(), holds); };
  const Survey& survey = job.sets()[0].survey;
  std::vector<std::string> warnings = job.warnings();
  if (!survey.tissue.Touches(survey.scale.FromLevel0(region)))
    warnings.emplace_back("the survey found no tissue in the region, so no object there counts");
  if (any_set([](const JobInMemory::Set& set) { return set.plan->joins; }))
    warnings.emplace_back("objects that reach far beyond the region are cut there");
  if (any_set([](const JobInMemory::Set& set) { return !set.plan->slide_steps.empty(); }))
    warnings.emplace_back("the steps that look at other objects see only those in the region");
  return warnings;
}

void PublishObjects(const ObjectsInMemory& objects, const Survey& survey, const SlideFolder& folder) {
  for (const Format* format : FormatsNamed(survey.outputs)) {
    DraftFile file(folder.Data(format->file_name));
    WriteDataFile(*format, {&objects}, file);
    file.Publish();
  }
}

}  // namespace

PreviewResult PreviewRegion(const JobOptions& options, const Rect& wanted) try {
  const PipelineFile file = LoadPipeline(SourceOf(options));
  const Pipeline& pipeline = file.whole;
  const Cohort cohort = CohortOf(options, file);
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
  const auto open = [&](const Pipeline& set) {
    SlideInput of_set = input;
    if (set.labels == kNoStep) of_set.labels.clear();
    return std::make_unique<SlideFiles>(of_set, WorkerMemory(), pipeline.composite);
  };
  JobInMemory job(file, open, [&] {
    Survey survey{.origin = OriginOf(input),
                  .outputs = {"table", "geojson"},
                  .skip_damaged = options.skip_damaged,
                  .tile_size = Slide::kLargestSide};
    survey.is_brief = true;
    return survey;
  });
  Rect region = wanted;
  for (const JobInMemory::Set& set : job.sets()) region = FitRegion(region, set.plan->scale);

  PreviewPage page{input.id, region, LimitsOfPreview(job, region)};
  for (const std::string& warning : page.warnings) log::Warning("{}", warning);
  for (JobInMemory::Set& set : job.sets()) page.sets.push_back(PreviewSet(set, region));
  const std::vector<ObjectsInMemory> reported = job.RunSlidePasses();

  const ScratchFolder draft(options.out);
  MakeFolder(draft.path);
  for (Preview& set : page.sets) {
    const ObjectsInMemory& objects = reported[set.pipeline.set];
    set.objects = objects.batch().size();
    if (set.plan.objects != kNoStep)
      PublishObjects(objects, job.sets()[0].survey, {draft.path, set.pipeline.NameInFiles()});
  }
  PublishPreview(page, draft.path, options.out, {input.file, input.labels});
  return {Path(options.out) / kPreviewPageName,
          pipeline.objects != kNoStep ? std::optional(page.sets[0].objects) : std::nullopt};
} catch (const SlideError& error) {
  throw SlideError("{}: {}", options.inputs[0], error.what());
}

}  // namespace slidemill
