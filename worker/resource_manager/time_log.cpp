#include "worker/resource_manager/time_log.h"

#include "core/clock.h"
#include "ops/catalog.h"

namespace slidemill {
namespace {

constexpr std::array<const char*, kLanes> kLaneNames{"upload", "compute", "download"};
constexpr int kFirstCopyKey = 9000;  // after any plan's steps

}  // namespace

void TimeLog::AddHostTask(int key, const std::string& name, int core, double start, double seconds) {
  AddTiming(timings_, key, {name, "", {{"cpu", {1, seconds}}}});
  if (keeps_trace_) trace_.push_back({name, fmt::format("core {}", core), -1, ToCalendarTime(start), seconds});
}

void TimeLog::AddTask(const TileValues& tile, const ReadyTask& task, const TaskLog::Entry& entry, int core) {
  const Plan& plan = tile.plan();
  const auto lane = static_cast<int>(entry.lane);
  const std::string device = entry.processor == kCores ? "cpu" : accelerators_[entry.processor - 1]->info().backend;
  Timing timing{task.step == 0 ? "read" : "record", "", {{device, {1, entry.seconds}}}};
  if (entry.lane != Lane::kCompute) {
    timing.step = kLaneNames[lane];
  } else if (task.step > 0 && task.step < std::ssize(plan.steps)) {
    const Plan::Step& step = plan.steps[task.step];
    timing.step = step.name;
    if (FindOperation(step.Declared().name) != nullptr) timing.operation = step.Declared().name;
  }
  AddTiming(timings_, entry.lane == Lane::kCompute ? tile.first_cost() + task.step : kFirstCopyKey + lane, timing);
  if (!keeps_trace_) return;
  const std::string track = entry.processor == kCores
                                ? fmt::format("core {}", core)
                                : fmt::format("{} {} {}", device, entry.processor - 1, kLaneNames[lane]);
  trace_.push_back({timing.step, track, static_cast<int64_t>(task.tile), ToCalendarTime(entry.start), entry.seconds});
}

}  // namespace slidemill
