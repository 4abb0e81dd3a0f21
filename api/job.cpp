// Makes each rank a worker, and rank 0 the manager too.
#include "api/job.h"

#include <list>
#include <thread>

#include "api/callback_guard.h"
#include "api/claim.h"
#include "api/job_files.h"
#include "api/run_record.h"
#include "api/stopped_job.h"
#include "api/sweep.h"
#include "core/error.h"
#include "kernels/cpu/instruction_sets.h"
#include "worker/devices.h"
#include "worker/worker.h"

namespace slidemill {
namespace {

// Rank 0's worker shares this, since it is left behind if it hangs. The folder stays claimed for as long as it lives.
struct Rank {
  Mailbox mailbox;
  JobCallbacks callbacks;
  Resources resources;
  std::string device_mistake;
  std::list<Claim> claims;

  WorkerEnd Work() {
    const log::Scope messages(callbacks.on_message);
    return RunWorker(mailbox, resources, callbacks.stop_reason);
  }
};

void TakeShareOfNode(const JobOptions& options, bool has_launcher, Rank& rank) {
  const std::vector<std::string> node = rank.mailbox.GatherOnNode(AllowedCores());
  const Resources share = ShareOfNode(node);
  OpenedDevices devices = OpenAccelerators(rank.mailbox, options.devices);
  rank.device_mistake = std::move(devices.mistake);
  rank.resources = {.threads = options.threads.value_or(share.threads),
                    .memory = options.memory.value_or(share.memory),
                    .accelerators = std::move(devices.accelerators),
                    .cores_take_operations = options.devices.empty() || std::ranges::count(options.devices, "cpu") > 0,
                    .warnings = std::move(devices.warnings),
                    .instruction_set = cpu::CurrentInstructionSet()};
  if (rank.mailbox.rank() != 0 || !has_launcher || options.threads == 1) return;
  if (const std::string idle = DescribeIdleCores(node); !idle.empty()) log::Warning("{}", idle);
}

// The check comes before the claim, which may discard results.
void CheckTracePath(const Path& path) try {
  if (!path.has_filename() || std::filesystem::is_directory(path)) throw UsageError("--trace needs the name of a file");
  TraceFile::RequireNoOtherFile(path);
} catch (const OutputError& error) {
  throw UsageError("--trace: {}", error.what());
}

std::unique_ptr<TraceFile> BeginTrace(const Path& path) try {
  return std::make_unique<TraceFile>(path);
} catch (const OutputError& error) {
  throw UsageError("--trace: {}", error.what());
}

void ShutDownWorkers(Mailbox& mailbox) {
  for (int worker = 0; worker < mailbox.ranks(); ++worker) mailbox.Send(worker, Shutdown{});
}

JobEnd Manage(Mailbox& mailbox, const JobSpec& spec, JobFiles& files) try {
  const JobFolder folder{spec.job.out};
  CrashCounts crashes(folder.CrashCounts(), [&] { folder.CheckHeldBy(spec.job.token); });
  return Supervise(mailbox, spec.job, spec.cohort, ShapesOfPasses(spec.pipeline), crashes, files);
} catch (const std::exception& error) {
  ShutDownWorkers(mailbox);
  return {fmt::format("the manager has failed: {}", error.what())};
}

// All are checked before any folder is claimed.
std::vector<JobSpec> SpecifyAndClaim(const std::vector<JobOptions>& jobs, Rank& rank) {
  if (!rank.device_mistake.empty()) throw UsageError("{}", rank.device_mistake);
  std::vector<JobSpec> specs;
  for (const JobOptions& options : jobs) specs.push_back(SpecifyJob(options, rank.resources));
  if (jobs[0].trace) CheckTracePath(*jobs[0].trace);
  for (size_t i = 0; i < jobs.size(); ++i) {
    const JobOptions& options = jobs[i];
    Job& job = specs[i].job;
    const Claim::Request request{
        specs[i].cohort,
        {options.inputs.begin(), options.inputs.end()},
        job.fingerprint,
        options.overwrite,
        WasStoppedByOtherRelease(specs[i], options.pipeline),
        options.overwrite && specs[i].pipeline.whole.RunsUsersCode() && !WasStoppedWhileOverwriting(specs[i])};
    job.token = rank.claims.emplace_back(JobFolder{options.out}, request).token();
    const bool reads_same = std::ranges::equal(specs[i].cohort.slides, specs[0].cohort.slides, {}, &SlideInput::planes,
                                               &SlideInput::planes);
    if (i > 0 && reads_same) specs[0].job.variants.push_back(job);
  }
  return specs;
}

JobResult RunClaimed(const JobSpec& spec, std::unique_ptr<TraceFile> trace, const std::shared_ptr<Rank>& rank) {
  JobFiles files(spec, rank->callbacks, std::move(trace));
  std::jthread own_worker([rank] { rank->Work(); });
  const JobEnd end = Manage(rank->mailbox, spec, files);
  if (!end.all_ranks_left) own_worker.detach();
  JobResult result{files.status(), end.all_ranks_left};
  if (!end.stop_reason.empty()) {
    result.status.state = "stopped";
    result.status.stop_reason = end.stop_reason;
  }
  return result;
}

// The first value has done the others' tiles too, so their jobs mostly assemble.
void RunOtherValues(const Sweep& sweep, std::span<const JobSpec> specs, const std::shared_ptr<Rank>& rank,
                    JobResult& total) {
  JobStatus& sum = total.status;
  for (const JobSpec& spec : specs.subspan(1)) {
    if (sum.state != "done") break;
    if (!total.all_ranks_left) {
      sum.state = "stopped";
      sum.stop_reason = "a rank was lost";
      break;
    }
    log::Info("{}", spec.job.pipeline.overrides.back());
    const auto [status, all_ranks_left] = RunClaimed(spec, nullptr, rank);
    total.all_ranks_left = all_ranks_left;
    sum.state = status.state;
    sum.stop_reason = status.stop_reason;
    sum.seconds += status.seconds;
    sum.objects += status.objects;
    sum.progress.slides += status.progress.slides;
    for (const auto& [name, count] : status.slides) sum.slides[name] += count;
  }
  if (total.all_ranks_left) ShutDownWorkers(rank->mailbox);
  if (sum.state == "done") sweep.PublishFindings(specs);
}

JobResult Lead(const JobOptions& options, const std::shared_ptr<Rank>& rank) {
  std::optional<Sweep> sweep;
  std::vector<JobSpec> specs;
  std::unique_ptr<TraceFile> trace;
  try {
    specs = SpecifyAndClaim(options.sweep ? sweep.emplace(options).jobs() : std::vector{options}, *rank);
    if (options.trace) trace = BeginTrace(*options.trace);
  } catch (...) {
    ShutDownWorkers(rank->mailbox);
    throw;
  }
  const int ranks = rank->mailbox.ranks();
  log::Info("{} on {} slide(s), with {}{} thread(s)", options.pipeline, specs[0].cohort.slides.size(),
            ranks > 1 ? fmt::format("{} ranks of ", ranks) : "", rank->resources.threads);
  for (const auto& device : rank->resources.accelerators) log::Info("rank 0 uses {}", Describe(device->info()));
  if (sweep) log::Info("{}, with the tiles of the other values", specs[0].job.pipeline.overrides.back());
  JobResult result = RunClaimed(specs[0], std::move(trace), rank);
  if (sweep) RunOtherValues(*sweep, specs, rank, result);
  return result;
}

}  // namespace

JobResult RunJob(const JobOptions& options, const JobCallbacks& callbacks, std::shared_ptr<Communicator> communicator) {
  const CallbackGuard guard(callbacks);
  const bool has_launcher = communicator != nullptr;
  const std::shared_ptr<Rank> rank(new Rank{Mailbox(std::move(communicator)), guard.Guarded()});
  const log::Scope messages(rank->callbacks.on_message);
  TakeShareOfNode(options, has_launcher, *rank);
  if (rank->mailbox.rank() == 0) return Lead(options, rank);
  WorkerEnd end = rank->Work();
  while (options.sweep && end == WorkerEnd::kServed) end = rank->Work();
  if (end != WorkerEnd::kManagerIsSilent) return {.status = {.state = "done"}};
  return {.status = {.state = "stopped",
                     .stop_reason = fmt::format("rank {} no longer hears from rank 0", rank->mailbox.rank())},
          .all_ranks_left = false};
}

JobStatus StatusOfJob(const std::string& out) {
  const JobFolder folder{out};
  const bool is_alive = IsClaimed(folder);  // The lock comes first, or a job that ends just now would look killed.
  std::optional<JobStatus> status = ReadJobStatus(folder);
  if (!status)
    throw UsageError(
        "there is no job in {}: it holds no run.json of slidemill's; one that is still queued has none yet", out);
  if (status->state == "running" && !is_alive) {
    status->state = "stopped";
    status->stop_reason = "it was killed";
  }
  return *status;
}

}  // namespace slidemill
