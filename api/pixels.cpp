#include "api/pixels.h"

#include <future>

#include "api/inputs.h"
#include "core/error.h"
#include "core/parallel.h"
#include "input/memory_slide.h"
#include "ops/models/user_model.h"
#include "pipeline/slide_pass.h"
#include "pipeline/survey/surveyor.h"
#include "results/journal/tiles_in_memory.h"
#include "worker/resource_manager/profile.h"
#include "worker/resource_manager/resource_manager.h"
#include "worker/resources.h"

namespace slidemill {
namespace {

// If `on_wait` throws, the stage that is running still uses the caller's objects, so it is waited for.
void RunAllStages(ResourceManager& cores, TileWork work, const Pipeline& pipeline,
                  const std::function<void()>& on_wait) {
  constexpr uint64_t kOnlyTile = 1;
  cores.Admit(kOnlyTile, std::move(work));
  for (int stage = 0; stage < pipeline.StageTasksPerTile(); ++stage) {
    const auto ended = std::make_shared<std::promise<std::exception_ptr>>();
    std::future<std::exception_ptr> outcome = ended->get_future();
    cores.RunStage(kOnlyTile, stage, [ended](const std::exception_ptr& error) { ended->set_value(error); });
    try {
      while (outcome.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) on_wait();
    } catch (...) {
      for (const auto& model : pipeline.UsersModels()) model->Stop();
      outcome.wait();
      throw;
    }
    if (const std::exception_ptr error = outcome.get()) std::rethrow_exception(error);
  }
}

}  // namespace

Analysis AnalyzePixels(const Pixels& pixels, const AnalysisOptions& options) {
  RequireWithin("threads", options.threads, 1, JobOptions::kMostThreads);
  RequirePossibleMpp(pixels.mpp);
  const Pipeline pipeline = LoadPipeline(SourceOf({.pipeline = options.pipeline, .overrides = options.overrides}));
  if (pipeline.objects == kNoStep) throw UsageError("{} has no objects among its outputs", pipeline.name);
  if (pipeline.labels != kNoStep) throw UsageError("{} reads `labels`, which only a job can give it", pipeline.name);
  if (pipeline.Sets() > 1)
    throw UsageError("{} makes several sets of objects, which only a job can give", pipeline.name);
  const int threads = options.threads.value_or(CoresOfProcess());
  const std::atomic<int> idle_cores = threads - 1;
  const SpareCores spare(idle_cores);
  for (const auto& model : pipeline.UsersModels()) model->SetThreads(threads);

  const size_t bytes_per_row = pixels.bytes_per_row != 0 ? pixels.bytes_per_row : size_t{3} * pixels.size.width;
  SlideFiles files(SlideInMemory(pixels.bytes, pixels.size, bytes_per_row));
  if (pipeline.ReadsChannels())
    files.channels = ChannelsOfPicture(SlideInMemory(pixels.bytes, pixels.size, bytes_per_row));
  Survey survey;
  survey.tile_size = pipeline.tile_size;
  survey.origin.given_mpp = pixels.mpp;
  survey = TakeSurvey(files, pipeline, std::move(survey));
  const auto plan = std::make_shared<const Plan>(PlanFor(pipeline, survey));
  const BatchMaker batches(*plan, survey);
  const SlidePass slide_pass(*plan, {batches.schema()});

  TilesInMemory tiles(files, *plan, survey, batches);
  ResourceManager cores({threads}, MakeScheduler("fcfs", threads, GuessCosts(*plan, {})));
  const std::vector<int> with_tissue = survey.TilesWithTissue();
  Progress progress{.slides = 1, .slides_surveyed = 1, .tiles = std::ssize(with_tissue)};
  const auto report = [&] {
    if (options.on_progress) options.on_progress(progress);
  };
  for (const int tile : with_tissue) {
    const Frame frame = files.FrameAround(survey.CoreOf(tile), *plan, survey);
    const auto read = [&] { return files.ReadColors(frame.window, *plan, survey); };
    const auto record = [&](const std::vector<Value>& values) { tiles.Add(frame, values); };
    RunAllStages(cores,
                 {.plan = plan, .frame = frame, .read = read, .record = record, .kept = tiles.StepsToKeep(frame)},
                 pipeline, report);
    ++progress.computed;
    report();
  }
  Batch objects = std::move(tiles).Join();
  const SlideFindings findings = slide_pass.RunAndKeep(objects);

  Analysis analysis{{slide_pass.schema(), std::move(objects)}, pipeline.warnings};
  std::ranges::copy(survey.warnings, std::back_inserter(analysis.warnings));
  std::ranges::copy(findings.warnings, std::back_inserter(analysis.warnings));
  return analysis;
}

}  // namespace slidemill
