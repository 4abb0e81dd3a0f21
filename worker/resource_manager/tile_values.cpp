#include "worker/resource_manager/tile_values.h"

#include <bit>

#include "core/clock.h"

namespace slidemill {
namespace {

template <class Work>
double Timed(TaskLog& log, Lane lane, int processor, double bytes, const Work& work) {
  const double start = Now();
  work();
  log.entries.push_back({lane, processor, start, Now() - start, bytes});
  return log.entries.back().seconds;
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
  log.seconds = Timed(log, Lane::kCompute, kCores, 0, [&] {
    if (step == RecordStep()) return work_.record(host_);
    host_[step] = step == 0 ? work_.read() : plan().steps[step].operation->on_cpu(CallOf(step));
    residences_[step].holders = Only(kCores);
  });
}

void TileValues::RunOnAccelerator(int step, int accelerator, TaskLog& log) {
  const Plan::Step& planned = plan().steps[step];
  BringTo(accelerator, planned.inputs, log);
  Stream stream(*accelerators_[accelerator - 1], Lane::kCompute);
  DeviceCall call{CallOf(step), stream};
  for (const int input : planned.inputs) call.on_device.push_back(&copies_[input][accelerator]);

  DeviceResult result;
  log.seconds = Timed(log, Lane::kCompute, accelerator, 0, [&] {
    result = planned.operation->on_device(call);
    stream.Finish();
  });
  if (const auto* image = std::get_if<gpu::Image>(&result)) {
    copies_[step][accelerator] = *image;
    residences_[step].holders = Only(accelerator);
  } else {
    host_[step] = ToHost(stream, std::move(result), planned.type.kind);
    residences_[step].holders = Only(kCores);
  }
}

// The lock is not taken for what is already there, so one step's copy does not hold up another's work.
void TileValues::BringTo(int processor, const std::vector<int>& steps, TaskLog& log) {
  for (const int step : steps) {
    const auto is_on = [&](int holder) { return (residences_[step].holders & Only(holder)) != 0; };
    if (is_on(processor)) continue;
    const std::lock_guard lock(moving_);
    if (!is_on(kCores) && !is_on(processor)) BringToHost(step, log);
    if (is_on(processor)) continue;
    Stream stream(*accelerators_[processor - 1], Lane::kUpload);
    Timed(log, Lane::kUpload, processor, residences_[step].bytes,
          [&] { copies_[step][processor] = Upload(stream, host_[step]); });
    residences_[step].holders |= Only(processor);
  }
}

void TileValues::BringToHost(int step, TaskLog& log) {
  const int holder = std::countr_zero(residences_[step].holders.load());
  try {
    Stream stream(*accelerators_[holder - 1], Lane::kDownload);
    Timed(log, Lane::kDownload, holder, residences_[step].bytes, [&] {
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
