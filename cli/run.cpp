// `slidemill run`: makes each rank a worker, and rank 0 the manager too.
#include <thread>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/progress.h"
#include "core/error.h"
#include "core/log.h"
#include "core/stop_signal.h"
#include "core/text.h"
#include "manager/claim.h"
#include "manager/supervise.h"
#include "pipeline/plan.h"
#include "results/pyramid.h"
#include "worker/devices.h"
#include "worker/worker.h"

namespace slidemill {
namespace {

std::vector<Output> ChooseOutputs(std::vector<std::string> words, const Pipeline& pipeline) {
  if (words.empty()) {
    if (pipeline.objects != kNoStep) words = {"table", "geojson"};
    if (pipeline.image != kNoStep) words.emplace_back("image");
  }
  std::vector<std::string> known;
  std::vector<Output> outputs;
  for (const OutputKind& kind : kOutputKinds) {
    known.emplace_back(kind.word);
    if (std::ranges::count(words, kind.word) == 0) continue;
    const bool is_image = kind.output == Output::kImage;
    if ((is_image ? pipeline.image : pipeline.objects) == kNoStep) {
      throw UsageError("--write {}: {} has no {} among its outputs", kind.word, pipeline.name,
                       is_image ? "image" : "objects");
    }
    outputs.push_back(kind.output);
  }
  for (const std::string& word : words) {
    if (std::ranges::count(known, word) == 0) {
      throw UsageError("--write has no output \"{}\"; {}", word, Suggest(word, known));
    }
  }
  return outputs;
}

// Results do not depend on the tile size, so unless a flag has fixed it, it gives way to memory.
int ChooseTileSize(const RunOptions& options, const Pipeline& pipeline, const Resources& resources,
                   std::vector<std::string>& warnings) {
  constexpr int kSmallestWorthwhile = 256;
  const Plan plan = MakePlan(pipeline, NominalScale(pipeline));
  const int wanted = options.tile_size.value_or(pipeline.tile_size);
  int size = wanted;
  while (!resources.Holds(plan.BytesPerTile(size))) {
    if (options.tile_size || size / 2 < kSmallestWorthwhile) {
      throw UsageError(
          "a rank's {} MiB of memory cannot hold the program and a tile of {} pixels, which takes {} MiB; raise "
          "--memory or lower --tile-size",
          resources.memory >> 20, size, plan.BytesPerTile(size) >> 20);
    }
    size /= 2;
  }
  if (size != wanted) {
    warnings.push_back(fmt::format("tiles of {} pixels are used, since those of {} do not fit {} MiB of memory", size,
                                   wanted, resources.memory >> 20));
    log::Warning("{}", warnings.back());
  }
  return size;
}

Commission Prepare(const RunOptions& options, const Resources& resources) {
  if (options.out.empty()) throw UsageError("-o needs the name of a folder");
  Job job{SourceOf(options), std::filesystem::absolute(options.out).string()};
  job.skip_damaged = options.skip_damaged;
  job.overwrite = options.overwrite;
  job.worker_timeout = options.worker_timeout.value_or(job.worker_timeout);
  job.scheduler = options.scheduler.value_or(job.scheduler);
  job.keeps_trace = options.trace.has_value();

  Pipeline pipeline = LoadPipeline(job.pipeline);
  CheckPinnedDevices(pipeline, resources.accelerators);
  job.outputs = ChooseOutputs(options.write, pipeline);
  if (std::ranges::count(job.outputs, Output::kImage) > 0) job.jpeg_quality = options.jpeg_quality.value_or(0);
  job.fingerprint = FingerprintOf(pipeline);
  std::vector<std::string> warnings = pipeline.warnings;
  job.tile_size = ChooseTileSize(options, pipeline, resources, warnings);
  if (pipeline.image != kNoStep) job.tile_size = RoundToImageTiles(job.tile_size);
  Cohort cohort = CohortOf(options, pipeline, {resources.MemoryForWork()});
  warnings.insert(warnings.end(), cohort.warnings.begin(), cohort.warnings.end());
  return {std::move(job), std::move(pipeline), std::move(cohort), options.command, nullptr, std::move(warnings)};
}

// Before the claim, which may discard results.
void CheckTracePath(const Path& path) try {
  if (!path.has_filename() || std::filesystem::is_directory(path)) throw UsageError("--trace needs the name of a file");
  TraceFile::RequireNoOtherFile(path);
} catch (const OutputError& error) {
  throw UsageError("--trace: {}", error.what());
}

std::shared_ptr<TraceFile> BeginTrace(const Path& path) try {
  return std::make_shared<TraceFile>(path);
} catch (const OutputError& error) {
  throw UsageError("--trace: {}", error.what());
}

int Conclude(const RunStatus& status, const RunOptions& options) {
  if (status.state != "done") {
    log::Write(
        log::Level::kError,
        fmt::format("the job has stopped early: {}. What is finished is kept; run the same command again to go on",
                    status.stop_reason));
    return kExitStopped;
  }
  if (options.prints_outcome) {
    fmt::print("{} in {}; see {} and {}\n", DescribeSlides(status), DescribeDuration(status.seconds),
               JobFolder{options.out}.SlideTable().string(), JobFolder{options.out}.Report().string());
  }
  return status.slides.contains("failed") ? kExitSlideFailed : kExitDone;
}

// Workers that are not dismissed would be waited for.
JobEnd SuperviseOrAbort(Post& post, const Commission& commission) try {
  ProgressDisplay display;
  return Supervise(post, commission,
                   [&](const Progress& progress, double seconds) { display.Show(progress, seconds); });
} catch (const std::exception& error) {
  log::Write(log::Level::kError, fmt::format("the manager has failed: {}. What is finished is kept", error.what()));
  post.Abort(kExitStopped);
}

int Lead(Post& post, const RunOptions& options, const Resources& resources, const std::string& device_trouble) {
  std::optional<Commission> commission;
  std::optional<Claim> claim;
  try {
    if (!device_trouble.empty()) throw UsageError("{}", device_trouble);
    commission = Prepare(options, resources);
    if (options.trace) CheckTracePath(*options.trace);
    claim.emplace(JobFolder{options.out}, Claim::Request{commission->cohort,
                                                         {options.inputs.begin(), options.inputs.end()},
                                                         commission->job.fingerprint,
                                                         options.overwrite});
    commission->job.token = claim->token();
    if (options.trace) commission->trace = BeginTrace(*options.trace);
  } catch (...) {
    for (int worker = 1; worker < post.ranks(); ++worker) post.Send(worker, Dismissal{});
    throw;
  }
  log::Info("{} on {} slide(s), with {} rank(s) of {} thread(s)", options.pipeline, commission->cohort.slides.size(),
            post.ranks(), resources.threads);

  for (const auto& device : resources.accelerators) log::Info("rank 0 uses {}", Describe(device->info()));
  const std::jthread own_worker([&] { RunWorker(post, resources); });
  const JobEnd end = SuperviseOrAbort(post, *commission);
  const int exit_code = Conclude(end.status, options);
  if (!end.all_ranks_left) post.Abort(exit_code);
  return exit_code;
}

}  // namespace

int RunCommand(const RunOptions& options) {
  CatchStopSignals();
  std::unique_ptr<Network> network;
  try {
    network = JoinMpi();
  } catch (const UsageError& error) {  // no process can count on rank 0 to tell of it
    log::Write(log::Level::kError, error.what());
    return kExitBadUsage;
  }
  Post post(std::move(network));
  const std::vector<std::string> node = post.GatherOnNode(AllowedCores());
  const Resources share = ShareOfNode(node);
  OpenedDevices devices = OpenAccelerators(post, options.devices);
  const Resources resources{
      options.threads.value_or(share.threads), options.memory.value_or(share.memory), std::move(devices.accelerators),
      options.devices.empty() || std::ranges::count(options.devices, "cpu") > 0, std::move(devices.warnings)};
  if (post.rank() == 0) {
    const bool chose_one_thread = options.threads == 1;
    const std::string idle = RankFromLauncher() && !chose_one_thread ? DescribeIdleCores(node) : "";
    if (!idle.empty()) log::Warning("{}", idle);
    return Lead(post, options, resources, devices.mistake);
  }
  if (RunWorker(post, resources)) return kExitDone;  // any other code would make the launcher abort the job
  log::Write(log::Level::kError,
             fmt::format("rank {} no longer hears from rank 0; run the same command again to go on", post.rank()));
  post.Abort(kExitStopped);
}

}  // namespace slidemill
