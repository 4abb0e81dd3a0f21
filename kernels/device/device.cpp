#include "kernels/device/device.h"

#include <algorithm>
#include <utility>

#include "core/clock.h"

namespace slidemill {

Device::Device(DeviceInfo info, std::unique_ptr<Driver> driver, Pooling pooling)
    : info_(std::move(info)),
      driver_(std::move(driver)),
      pooling_(pooling),
      memory_([this](size_t bytes) { return driver_->Allocate(bytes); }),
      pinned_([this](size_t bytes) { return driver_->AllocatePinned(bytes); }) {}

Stream::Stream(Device& device) : device_(device) {
  const std::lock_guard lock(device_.mutex_);
  if (device_.idle_queues_.empty()) device_.idle_queues_.push_back(device_.driver_->NewQueue());
  queue_ = std::move(device_.idle_queues_.back());
  device_.idle_queues_.pop_back();
}

// Work is still in flight only if an error is already on its way up.
Stream::~Stream() {
  try {
    Finish();
  } catch (const DeviceError&) {
    return;
  }
  const std::lock_guard lock(device_.mutex_);
  device_.idle_queues_.push_back(std::move(queue_));
}

// A buffer that the caller has let go serves this stream again at once, since the work is done in order.
Buffer Stream::Allocate(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  if (device_.pooling_ == Device::Pooling::kOff)
    return allocations_.emplace_back(Allocation{device_.driver_->Allocate(bytes), bytes}).buffer;

  const auto is_free = [](const Allocation& one) { return one.buffer.use_count() == 1; };
  for (const Allocation& one : allocations_) {
    if (is_free(one) && bytes <= one.bytes && one.bytes <= 2 * bytes) return one.buffer;
  }
  Buffer buffer;
  try {
    buffer = device_.memory_.Take(bytes);
  } catch (const DeviceMemoryError&) {
    Finish();
    std::erase_if(allocations_, is_free);
    device_.Trim();
    buffer = device_.memory_.Take(bytes);
  }
  allocations_.push_back({buffer, bytes});
  return buffer;
}

Buffer Stream::Filled(size_t bytes, uint8_t value) {
  Buffer buffer = Allocate(bytes);
  if (bytes > 0) Enqueue().Fill(buffer, value, bytes);
  return buffer;
}

Buffer Stream::Upload(size_t bytes, const std::function<void(std::byte*)>& fill) {
  Buffer buffer = Allocate(bytes);
  if (bytes == 0) return buffer;
  std::byte* const staging = uploading_.emplace_back(device_.pinned_.Take(bytes)).get();
  fill(staging);
  traffic_.bytes_up += static_cast<int64_t>(bytes);
  Enqueue().Write(buffer, {staging, bytes});
  return buffer;
}

Buffer Stream::Resident(uint64_t hash, const std::function<Buffer()>& upload) {
  const std::lock_guard lock(device_.mutex_);
  if (!device_.resident_.contains(hash)) {
    Buffer buffer = upload();
    Finish();
    device_.resident_[hash] = std::move(buffer);
  }
  return device_.resident_[hash];
}

const std::byte* Stream::DownloadBytes(const Buffer& buffer, size_t bytes) {
  if (bytes == 0) return nullptr;
  downloaded_ = device_.pinned_.Take(bytes);
  traffic_.bytes_down += static_cast<int64_t>(bytes);
  Enqueue().Read(buffer, {downloaded_.get(), bytes});
  Finish();
  return downloaded_.get();
}

void Stream::LaunchTuned(const std::string& kernel, int64_t pixels, const std::function<void(int)>& launch) {
  constexpr int64_t kEnoughPixels = 1 << 20;
  constexpr std::array kGroupSizes{32, 64, 128, 256};
  std::unique_lock lock(device_.mutex_);
  const int known = device_.best_group_sizes_[kernel];
  lock.unlock();
  if (known > 0) return launch(known);
  if (pixels < kEnoughPixels) return launch(kGroupSizes.back());

  std::map<double, int> by_seconds;
  for (const int size : kGroupSizes) {
    launch(size);  // a driver may compile for each size
    Finish();
    const double start = Now();
    launch(size);
    Finish();
    by_seconds[Now() - start] = size;
  }
  lock.lock();
  device_.best_group_sizes_[kernel] = by_seconds.begin()->second;
}

void Stream::Finish() {
  if (!std::exchange(is_busy_, false)) return;
  ++traffic_.waits;
  queue_->Finish();
  uploading_.clear();
}

}  // namespace slidemill
