#include "api/pixels.h"

#include <future>

#include "api/inputs.h"
#include "api/job_in_memory.h"
#include "core/error.h"
#include "core/parallel.h"
#include "input/memory_slide.h"
#include "ops/models/user_model.h"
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

Batch FindObjects(const JobInMemory::Set& set, int threads, Progress& progress, const std::function<void()>& report) {
  const Plan& plan = *set.plan;
  const SlideFiles& files = *set.files;
  TilesInMemory tiles(files, plan, set.survey, set.batches);
  ResourceManager cores({threads}, MakeScheduler("fcfs", threads, GuessCosts(plan, {})));
  for (const int tile : set.survey.TilesWithTissue()) {
    const Frame frame = files.FrameAround(set.survey.CoreOf(tile), plan, set.survey);
    const auto read = [&] { return files.ReadColors(frame.window, plan, set.survey); };
    const auto record = [&](const std::vector<Value>& values) { tiles.Add(frame, values); };
    RunAllStages(cores,
                 {.plan = set.plan, .frame = frame, .read = read, .record = record, .kept = tiles.StepsToKeep(frame)},
                 set.pipeline, report);
    ++progress.computed;
    report();
  }
  return std::move(tiles).Join();
}

}  // namespace

Analysis AnalyzePixels(const Pixels& pixels, const AnalysisOptions& options) {
  RequireWithin("threads", options.threads, 1, JobOptions::kMostThreads);
  RequirePossibleMpp(pixels.mpp);
  const PipelineFile file = LoadPipeline(SourceOf({.pipeline = options.pipeline, .overrides = options.overrides}));
  const Pipeline& pipeline = file.whole;
  if (pipeline.objects == kNoStep) throw UsageError("{} has no objects among its outputs", pipeline.name);
  if (pipeline.labels != kNoStep) throw UsageError("{} reads `labels`, which only a job can give it", pipeline.name);
  const int threads = options.threads.value_or(CoresOfProcess());
  const std::atomic<int> idle_cores = threads - 1;
  const SpareCores spare(idle_cores);
  for (const auto& model : pipeline.UsersModels()) model->SetThreads(threads);

  const size_t bytes_per_row = pixels.bytes_per_row != 0 ? pixels.bytes_per_row : size_t{3} * pixels.size.width;
  const auto open = [&](const Pipeline& set) {
    auto files = std::make_unique<SlideFiles>(SlideInMemory(pixels.bytes, pixels.size, bytes_per_row));
    if (set.ReadsChannels())
      files->channels = ChannelsOfPicture(SlideInMemory(pixels.bytes, pixels.size, bytes_per_row));
    return files;
  };
  JobInMemory job(file, open,
                  [&] { return Survey{.origin = {.given_mpp = pixels.mpp}, .tile_size = pipeline.tile_size}; });

  Progress progress{.slides = 1, .slides_surveyed = 1};
  for (const JobInMemory::Set& set : job.sets()) progress.tiles += std::ssize(set.survey.TilesWithTissue());
  const auto report = [&] {
    if (options.on_progress) options.on_progress(progress);
  };
  for (JobInMemory::Set& set : job.sets()) set.found = FindObjects(set, threads, progress, report);
  std::vector<ObjectsInMemory> sets = job.RunSlidePasses();

  Analysis analysis{std::move(sets[0]), pipeline.warnings};
  for (const Pipeline& one : std::span(file.sets).subspan(1))
    analysis.further_sets.emplace(one.NameOfObjects(), std::move(sets[one.set]));
  std::ranges::copy(job.warnings(), std::back_inserter(analysis.warnings));
  return analysis;
}

}  // namespace slidemill
