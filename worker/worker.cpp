#include "worker/worker.h"

#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/url.h"
#include "ops/models/user_model.h"
#include "worker/resource_manager/profile.h"
#include "worker/slide_tasks.h"

namespace slidemill {
namespace {

constexpr double kStopLatency = 0.1;  // seconds

// Counting heartbeats rather than seconds lets a job be suspended for any time.
constexpr int kMostUnansweredHeartbeats = 24;

// The keys put the tasks that are no operation before and after the plan's steps.
enum TimingKey {
  kSurveyKey = -2,
  kOpenKey = -1,
  kJoinKey = 10000,
  kSlidePassKey,
  kFormatKey,
  kAssembleKey,
  kSumUpKey,
  kFinishKey
};

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// The task boundary: whatever was thrown travels to the manager as a result.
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
  Hello hello{HostName(), resources.instruction_set, resources.threads, window};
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
  Worker(Mailbox& mailbox, const Job& job, const Resources& resources)
      : mailbox_(mailbox),
        tasks_(job),
        processors_({resources.threads, resources.accelerators, resources.cores_take_operations},
                    MakeScheduler(job.scheduler, resources.threads, GuessCosts(tasks_.plans(), resources.accelerators)),
                    job.keeps_trace) {
    const int64_t bytes_per_tile = BytesPerTile(tasks_.plans(), job.tile_size);
    const int window = resources.Window(bytes_per_tile);
    tasks_.LimitMemory({{resources.MemoryForWork()}, window}, resources.Spare(bytes_per_tile));
    for (const auto& model : models_) {
      model->SetThreads(resources.threads);
      if (resources.accelerators.empty()) continue;
      if (const DeviceInfo& card = resources.accelerators[0]->info(); !card.is_cpu)
        model->SetCard(card.id, card.is_nvidia);
    }
    mailbox_.Send(HelloFrom(resources, window));
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // The tasks that are running are waited for, and a user's model might keep them for minutes.
  ~Worker() {
    for (const auto& model : models_) model->Stop();
  }

  void Start(const Task& task) {
    for (const std::string& url : task.slide.urls) RegisterUrl(url);
    switch (tasks_.PassOf(task).pass) {
      case Pass::kSurvey:
        return StartWhole(kSurveyKey, "survey", task, &SlideTasks::Begin);
      case Pass::kTiles:
        return task.stage == 0 ? StartTile(task) : StartStage(task);
      case Pass::kJoin:
        return StartWhole(kJoinKey, "join", task, &SlideTasks::JoinObjects);
      case Pass::kSlide:
        return StartWhole(kSlidePassKey, "slide pass", task, &SlideTasks::RunSlidePass);
      case Pass::kFormat:
        return StartWhole(kFormatKey, "format", task, &SlideTasks::FormatText);
      case Pass::kAssemble:
        if (tasks_.SumsUp(task)) return StartWhole(kSumUpKey, "sum up", task, &SlideTasks::SumUp);
        return StartWhole(kAssembleKey, "assemble", task, &SlideTasks::Assemble);
      case Pass::kFinish:
        return StartWhole(kFinishKey, "finish", task, &SlideTasks::Finish);
    }
  }

  Heartbeat MakeHeartbeat(std::string stop_reason) {
    int64_t calls = 0;
    for (const auto& model : models_) calls += model->calls();
    return {processors_.timings(), std::move(stop_reason), false, processors_.TakeTrace(),
            std::exchange(model_calls_, calls) < calls};
  }

 private:
  // `host_task` gives the task's result, or nothing if the task goes on.
  void StartHostTask(int key, const char* name, const Task& task,
                     const std::function<std::optional<Outcome::Result>()>& host_task) {
    const auto result = std::make_shared<std::optional<Outcome::Result>>();
    const auto run = [result, host_task] {
      try {
        *result = host_task();
      } catch (...) {
        *result = FailureFrom(std::current_exception());
      }
    };
    processors_.RunHostTask(key, name, run, [this, result, lease = task.lease] {
      if (*result) mailbox_.Send(Outcome{lease, std::move(**result)});
    });
  }

  void StartWhole(int key, const char* name, const Task& task, Outcome::Result (SlideTasks::*run)(const Task&)) {
    StartHostTask(key, name, task, [this, task, run] { return (tasks_.*run)(task); });
  }

  void StartTile(const Task& task) {
    StartHostTask(kOpenKey, "open", task, [this, task] {
      processors_.Admit(task.lease, tasks_.PrepareTile(task));
      StartStage(task);
      return std::nullopt;
    });
  }

  void StartStage(const Task& task) {
    processors_.RunStage(task.lease, task.stage, [this, lease = task.lease](const std::exception_ptr& error) {
      mailbox_.Send(error ? Outcome{lease, FailureFrom(error)} : Outcome{lease, Completed{}});
    });
  }

  Mailbox& mailbox_;
  SlideTasks tasks_;
  std::vector<std::shared_ptr<UserModel>> models_ = tasks_.UsersModels();
  int64_t model_calls_ = 0;  // at the last heartbeat
  ResourceManager processors_;
};

// Returns the last heartbeat, or nothing if the manager is gone.
std::optional<Heartbeat> Serve(Mailbox& mailbox, const Job& job, Worker& worker, const StopReason& stop_reason) {
  double last_beat = Now();
  bool told_of_stop = false;
  for (int unanswered = 0; unanswered <= kMostUnansweredHeartbeats || mailbox.rank() == 0;) {
    if (const std::optional<Order> order = mailbox.NextOrder(kStopLatency)) {
      unanswered = 0;
      if (std::holds_alternative<Shutdown>(*order)) return worker.MakeHeartbeat(stop_reason());
      if (const auto* task = std::get_if<Task>(&*order)) worker.Start(*task);
    }
    const bool has_news = !stop_reason().empty() && !std::exchange(told_of_stop, true);
    if (has_news || Now() - last_beat >= job.HeartbeatPeriod()) {
      mailbox.Send(worker.MakeHeartbeat(stop_reason()));
      last_beat = Now();
      ++unanswered;
    }
  }
  return std::nullopt;
}

}  // namespace

WorkerEnd RunWorker(Mailbox& mailbox, const Resources& resources, const StopReason& stop_reason) {
  constexpr int kSecondsToPrepare = 600;  // for the manager, which may have a long manifest or a folder to clear
  std::optional<Order> first;
  for (int second = 0; second < kSecondsToPrepare && !first; ++second) {
    first = mailbox.NextOrder(1);
    if (first && std::holds_alternative<HeartbeatReply>(*first))
      first.reset();  // The reply is left from the job before.
  }
  if (!first) return WorkerEnd::kManagerIsSilent;
  const auto* job = std::get_if<Job>(&*first);
  if (job == nullptr) return WorkerEnd::kNoJob;
  std::optional<Worker> worker;
  try {
    worker.emplace(mailbox, *job, resources);
  } catch (const std::exception& error) {
    mailbox.Send(CannotStart{error.what()});
    return WorkerEnd::kNoJob;
  }
  std::optional<Heartbeat> last = Serve(mailbox, *job, *worker, stop_reason);
  worker.reset();  // The last heartbeat says that no task is running.
  if (!last) return WorkerEnd::kManagerIsSilent;
  last->is_last = true;
  mailbox.Send(std::move(*last));
  return WorkerEnd::kServed;
}

}  // namespace slidemill
