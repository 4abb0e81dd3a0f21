#include "worker/resource_manager/time_log.h"

#include "core/clock.h"
#include "ops/catalog.h"

namespace slidemill {
namespace {

constexpr std::array<const char*, 3> kPhaseNames{"upload", "compute", "download"};
constexpr int kFirstCopyKey = 9000;  // after any plan's steps

}  // namespace

void TimeLog::AddHostTask(int key, const std::string& name, int core, double start, double seconds) {
  AddTiming(timings_, key, {name, "", {{"cpu", {1, seconds}}}});
  if (keeps_trace_) trace_.push_back({name, fmt::format("core {}", core), -1, ToCalendarTime(start), seconds});
}

void TimeLog::AddTask(const TileValues& tile, const ReadyTask& task, const TaskLog::Entry& entry, int processor,
                      int thread) {
  const Plan& plan = tile.plan();
  const auto phase = static_cast<int>(entry.phase);
  const std::string device = entry.processor == kCores ? "cpu" : accelerators_[entry.processor - 1]->info().backend;
  Timing timing{task.step == 0 ? "read" : "record", "", {{device, {1, entry.seconds, entry.traffic}}}};
  if (entry.phase != Phase::kCompute) {
    timing.step = kPhaseNames[phase];
  } else if (task.step > 0 && task.step < std::ssize(plan.steps)) {
    const Plan::Step& step = plan.steps[task.step];
    timing.step = step.name;
    if (FindOperation(step.Declared().name) != nullptr) timing.operation = step.Declared().name;
  }
  AddTiming(timings_, entry.phase == Phase::kCompute ? tile.first_cost() + task.step : kFirstCopyKey + phase, timing);
  if (!keeps_trace_) return;
  const std::string track =
      processor == kCores
          ? fmt::format("core {}", thread)
          : fmt::format("{} {} stream {}", accelerators_[processor - 1]->info().backend, processor - 1, thread);
  trace_.push_back({timing.step, track, static_cast<int64_t>(task.tile), ToCalendarTime(entry.start), entry.seconds});
}

}  // namespace slidemill
