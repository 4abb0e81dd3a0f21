// Makes each rank a worker, and rank 0 the manager too.
#include "api/job.h"

#include <thread>

#include "api/callback_guard.h"
#include "api/claim.h"
#include "api/job_files.h"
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
  std::optional<Claim> claim;

  bool Work() {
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

// This comes before the claim, which may discard results.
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

JobResult Lead(const JobOptions& options, const std::shared_ptr<Rank>& rank) {
  JobSpec spec;
  std::unique_ptr<TraceFile> trace;
  try {
    if (!rank->device_mistake.empty()) throw UsageError("{}", rank->device_mistake);
    spec = SpecifyJob(options, rank->resources);
    if (options.trace) CheckTracePath(*options.trace);
    const Claim::Request request{
        spec.cohort, {options.inputs.begin(), options.inputs.end()}, spec.job.fingerprint, options.overwrite};
    spec.job.token = rank->claim.emplace(JobFolder{options.out}, request).token();
    if (options.trace) trace = BeginTrace(*options.trace);
  } catch (...) {
    ShutDownWorkers(rank->mailbox);
    throw;
  }
  log::Info("{} on {} slide(s), with {} rank(s) of {} thread(s)", options.pipeline, spec.cohort.slides.size(),
            rank->mailbox.ranks(), rank->resources.threads);
  for (const auto& device : rank->resources.accelerators) log::Info("rank 0 uses {}", Describe(device->info()));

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

}  // namespace

JobResult RunJob(const JobOptions& options, const JobCallbacks& callbacks, std::shared_ptr<Communicator> communicator) {
  const CallbackGuard guard(callbacks);
  const bool has_launcher = communicator != nullptr;
  const std::shared_ptr<Rank> rank(new Rank{Mailbox(std::move(communicator)), guard.Guarded()});
  const log::Scope messages(rank->callbacks.on_message);
  TakeShareOfNode(options, has_launcher, *rank);
  if (rank->mailbox.rank() == 0) return Lead(options, rank);
  if (rank->Work()) return {.status = {.state = "done"}};
  return {.status = {.state = "stopped",
                     .stop_reason = fmt::format("rank {} no longer hears from rank 0", rank->mailbox.rank())},
          .all_ranks_left = false};
}

JobStatus StatusOfJob(const std::string& out) {
  const JobFolder folder{out};
  const bool is_alive = IsClaimed(folder);  // This comes first, or a job that ends just now would look killed.
  std::optional<JobStatus> status = ReadJobStatus(folder);
  if (!status) throw UsageError("there is no job in {}: it holds no run.json of slidemill's", out);
  if (status->state == "running" && !is_alive) {
    status->state = "stopped";
    status->stop_reason = "it was killed";
  }
  return *status;
}

}  // namespace slidemill
