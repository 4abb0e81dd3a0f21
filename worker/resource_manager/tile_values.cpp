#include "worker/resource_manager/tile_values.h"

#include <bit>

#include "core/clock.h"

namespace slidemill {
namespace {

template <class Work>
double Timed(TaskLog& log, Phase phase, int processor, double bytes, const Work& work) {
  const double start = Now();
  work();
  log.entries.push_back({phase, processor, start, Now() - start, bytes});
  return log.entries.back().seconds;
}

// Calls work(stream), and waits for the device.
template <class Work>
double TimedOn(Device& device, TaskLog& log, Phase phase, int processor, double bytes, const Work& work) {
  Stream stream(device);
  const double seconds = Timed(log, phase, processor, bytes, [&] {
    work(stream);
    stream.Finish();
  });
  log.entries.back().traffic = stream.traffic();
  return seconds;
}

void NoteFault(TaskLog& log, int accelerator, const DeviceError& error) {
  log.faults.push_back({accelerator, error.what(), dynamic_cast<const DeviceMemoryError*>(&error) != nullptr});
}

}  // namespace

TileValues::TileValues(TileWork work, const Accelerators& accelerators)
    : work_(std::move(work)),
      accelerators_(accelerators),
      host_(plan().steps.size()),
      copies_(host_.size(), std::vector<DeviceValue>(accelerators.size() + 1)),
      residences_(host_.size()) {
  for (int step = 0; step < RecordStep(); ++step) {
    residences_[step].bytes = 1e6 * megapixels() * BytesPerPixel(plan().steps[step].type);
  }
  for (auto& [step, value] : work_.done) {
    host_[step] = std::move(value);
    residences_[step].holders = Only(kCores);
  }
}

std::vector<int> TileValues::Recorded() const {
  std::vector<int> steps = plan().Results();
  steps.insert(steps.end(), work_.kept.begin(), work_.kept.end());
  return steps;
}

void TileValues::Run(int step, int processor, TaskLog& log) {
  if (processor == kCores) return RunOnCore(step, log);
  try {
    RunOnAccelerator(step, processor, log);
  } catch (const DeviceDeclines&) {
    return;
  } catch (const DeviceError& error) {
    NoteFault(log, processor, error);
  }
}

void TileValues::Drop(int step) {
  host_[step] = {};
  for (DeviceValue& copy : copies_[step]) copy = {};
  residences_[step].holders = 0;
}

// A step that a device has left half done starts counting again.
Call TileValues::CallOf(int step) const {
  Call call = plan().CallOf(step, work_.frame, host_);
  if (work_.counts != nullptr) call.counts = &(work_.counts->at(step) = {});
  return call;
}

void TileValues::RunOnCore(int step, TaskLog& log) {
  BringTo(kCores, step == RecordStep() ? Recorded() : plan().steps[step].inputs, log);
  log.seconds = Timed(log, Phase::kCompute, kCores, 0, [&] {
    if (step == RecordStep()) return work_.record(host_);
    host_[step] = step == 0 ? work_.read() : plan().steps[step].operation->on_cpu(CallOf(step));
    residences_[step].holders = Only(kCores);
  });
}

DeviceResult TileValues::Compute(int step, int accelerator, Stream& stream) const {
  if (step == 0) return work_.read_on_device(stream);
  DeviceCall call{CallOf(step), stream};
  for (const int input : plan().steps[step].inputs) call.on_device.push_back(&copies_[input][accelerator]);
  return plan().steps[step].operation->on_device(call);
}

void TileValues::RunOnAccelerator(int step, int accelerator, TaskLog& log) {
  BringTo(accelerator, plan().steps[step].inputs, log);
  int holder = accelerator;
  log.seconds = TimedOn(*accelerators_[accelerator - 1], log, Phase::kCompute, accelerator, 0, [&](Stream& stream) {
    DeviceResult result = Compute(step, accelerator, stream);
    if (const auto* image = std::get_if<gpu::Image>(&result)) {
      copies_[step][accelerator] = *image;
    } else {
      host_[step] = ToHost(stream, std::move(result), plan().steps[step].type.kind);
      holder = kCores;
    }
  });
  residences_[step].holders = Only(holder);
}

// The lock is not taken for what is already there, so one step's copy does not hold up another's work.
void TileValues::BringTo(int processor, const std::vector<int>& steps, TaskLog& log) {
  for (const int step : steps) {
    const auto is_on = [&](int holder) { return (residences_[step].holders & Only(holder)) != 0; };
    if (is_on(processor)) continue;
    const std::lock_guard lock(moving_);
    if (!is_on(kCores) && !is_on(processor)) BringToHost(step, log);
    if (is_on(processor)) continue;
    TimedOn(*accelerators_[processor - 1], log, Phase::kUpload, processor, residences_[step].bytes,
            [&](Stream& stream) { copies_[step][processor] = Upload(stream, host_[step]); });
    residences_[step].holders |= Only(processor);
  }
}

void TileValues::BringToHost(int step, TaskLog& log) {
  const int holder = std::countr_zero(residences_[step].holders.load());
  try {
    TimedOn(*accelerators_[holder - 1], log, Phase::kDownload, holder, residences_[step].bytes, [&](Stream& stream) {
      host_[step] = Download(stream, std::get<gpu::Image>(copies_[step][holder]), plan().steps[step].type.kind);
    });
  } catch (const DeviceError& error) {
    NoteFault(log, holder, error);
    host_[step] = Recompute(step);
  }
  residences_[step].holders |= Only(kCores);
}

// The only copy is on a device that has failed, and what it was made from is long gone.
Value TileValues::Recompute(int step) const {
  std::vector<Value> values(host_.size());
  ComputeSteps(plan(), {step}, work_.frame, work_.read, values);
  return std::move(values[step]);
}

}  // namespace slidemill
