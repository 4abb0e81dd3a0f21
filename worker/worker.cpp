#include "worker/worker.h"

#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/stop_signal.h"
#include "kernels/cpu/instruction_sets.h"
#include "worker/resource_manager/profile.h"
#include "worker/slide_tasks.h"

namespace slidemill {
namespace {

constexpr double kSignalLatency = 0.1;  // seconds

// Counting heartbeats rather than seconds lets a job be suspended for any time.
constexpr int kMostUnansweredHeartbeats = 24;

// These put the chores before and after the plan's steps.
enum TimingKey { kSurveyKey = -2, kOpenKey = -1, kAssembleKey = 1000, kFinishKey };

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// This is the task boundary: whatever was thrown travels to the manager as a result.
Failure FailureFrom(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const OutputError& error) {
    return {error.what(), true};
  } catch (const std::bad_alloc&) {
    return {"out of memory; use fewer --threads or a smaller --tile-size"};
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

Hello HelloFrom(const Resources& resources, int window) {
  Hello hello{HostName(), cpu::CurrentInstructionSet(), resources.threads, window};
  if (resources.cores_take_operations || resources.accelerators.empty()) hello.devices = {"cpu"};
  for (const std::shared_ptr<Device>& device : resources.accelerators) {
    if (std::ranges::count(hello.devices, device->info().backend) == 0) hello.devices.push_back(device->info().backend);
    hello.accelerators.push_back(Describe(device->info()));
  }
  hello.warnings = resources.warnings;
  return hello;
}

class Worker {
 public:
  Worker(Post& post, const Job& job, const Resources& resources)
      : post_(post),
        tasks_(job),
        plan_(MakePlan(tasks_.pipeline(), NominalScale(tasks_.pipeline()))),
        processors_({resources.threads, resources.accelerators, resources.cores_take_operations},
                    MakeScheduler(job.scheduler, resources.threads, GuessCosts(plan_, resources.accelerators)),
                    job.keeps_trace) {
    const int64_t bytes_per_tile = plan_.BytesPerTile(job.tile_size);
    const int window = resources.Window(bytes_per_tile);
    tasks_.LimitMemory({{resources.MemoryForWork()}, window}, resources.Spare(bytes_per_tile));
    post_.Send(HelloFrom(resources, window));
  }

  void Start(const Task& task) {
    switch (task.kind) {
      case TaskKind::kSurvey:
        return StartChore(kSurveyKey, "survey", task, [this, task] { return tasks_.Begin(task.slide); });
      case TaskKind::kStage:
        return task.stage == 0 ? StartTile(task) : StartStage(task);
      case TaskKind::kAssemble:
        return StartChore(kAssembleKey, "assemble", task, [this, task] {
          tasks_.AssembleOutput(task.slide, static_cast<Output>(task.index));
          return Completed{};
        });
      case TaskKind::kFinish:
        return StartChore(kFinishKey, "finish", task, [this, task] { return tasks_.Finish(task.slide, task.failure); });
    }
  }

  Heartbeat Pulse() {
    return {processors_.timings(), StopSignal() != nullptr ? StopSignal() : "", false, processors_.TakeTrace()};
  }

 private:
  // `chore` gives the task's result, or nothing if the task goes on.
  void StartChore(int key, const char* name, const Task& task,
                  const std::function<std::optional<Outcome::Result>()>& chore) {
    const auto result = std::make_shared<std::optional<Outcome::Result>>();
    const auto run = [result, chore] {
      try {
        *result = chore();
      } catch (...) {
        *result = FailureFrom(std::current_exception());
      }
    };
    processors_.RunChore(key, name, run, [this, result, lease = task.lease] {
      if (*result) post_.Send(Outcome{lease, std::move(**result)});
    });
  }

  void StartTile(const Task& task) {
    StartChore(kOpenKey, "open", task, [this, task] {
      processors_.Admit(task.lease, tasks_.PrepareTile(task.slide, task.index));
      StartStage(task);
      return std::nullopt;
    });
  }

  void StartStage(const Task& task) {
    processors_.RunStage(task.lease, task.stage, [this, lease = task.lease](const std::exception_ptr& error) {
      post_.Send(error ? Outcome{lease, FailureFrom(error)} : Outcome{lease, Completed{}});
    });
  }

  Post& post_;
  SlideTasks tasks_;
  Plan plan_;  // for a typical slide
  ResourceManager processors_;
};

// Returns the last heartbeat, or nothing if the manager is gone.
std::optional<Heartbeat> Serve(Post& post, const Job& job, Worker& worker) {
  double last_beat = Now();
  bool told_of_signal = false;
  for (int unanswered = 0; unanswered <= kMostUnansweredHeartbeats || post.rank() == 0;) {
    if (const std::optional<Order> order = post.NextOrder(kSignalLatency)) {
      unanswered = 0;
      if (std::holds_alternative<Dismissal>(*order)) return worker.Pulse();
      if (const auto* task = std::get_if<Task>(&*order)) worker.Start(*task);
    }
    const bool has_news = StopSignal() != nullptr && !std::exchange(told_of_signal, true);
    if (has_news || Now() - last_beat >= job.HeartbeatPeriod()) {
      post.Send(worker.Pulse());
      last_beat = Now();
      ++unanswered;
    }
  }
  return std::nullopt;
}

}  // namespace

bool RunWorker(Post& post, const Resources& resources) {
  constexpr int kSecondsToPrepare = 600;  // for the manager, which may have a long manifest or a folder to clear
  std::optional<Order> first;
  for (int second = 0; second < kSecondsToPrepare && !first; ++second) first = post.NextOrder(1);
  if (!first) return false;
  const auto* job = std::get_if<Job>(&*first);
  if (job == nullptr) return true;  // the manager has found a mistake before any work
  std::optional<Worker> worker;
  try {
    worker.emplace(post, *job, resources);
  } catch (const std::exception& error) {
    post.Send(CannotStart{error.what()});
    return true;
  }
  std::optional<Heartbeat> last = Serve(post, *job, *worker);
  worker.reset();  // the last heartbeat says that no task is running
  if (!last) return false;
  last->is_last = true;
  post.Send(std::move(*last));
  return true;
}

}  // namespace slidemill
