#include "device/device.h"

#include <algorithm>

#include "core/clock.h"

namespace slidemill {

Device::Device(DeviceInfo info, std::unique_ptr<Driver> driver, Pooling pooling)
    : info_(std::move(info)),
      driver_(std::move(driver)),
      pooling_(pooling),
      pool_([this](size_t bytes) { return driver_->Allocate(bytes); }) {}

Stream::Stream(Device& device, Lane lane)
    : device_(device), lane_(lane), state_(device.lanes_[static_cast<size_t>(lane)]), lock_(state_.mutex) {}

// Work is still in flight only if an error is already on its way up.
Stream::~Stream() {
  try {
    if (!in_use_.empty()) Finish();
  } catch (const DeviceError&) {
    in_use_.clear();
  }
}

Buffer Stream::Allocate(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  if (device_.pooling_ == Device::Pooling::kOff) return driver().Allocate(bytes);
  try {
    return device_.pool_.Take(bytes);
  } catch (const DeviceMemoryError&) {
    Finish();
    device_.Trim();
    return device_.pool_.Take(bytes);
  }
}

Buffer Stream::Filled(size_t bytes, uint8_t value) {
  Buffer buffer = Allocate(bytes);
  in_use_.push_back(buffer);
  if (bytes > 0) driver().Fill(lane_, buffer, value, bytes);
  return buffer;
}

std::span<std::byte> Stream::Staging(size_t bytes) {
  if (bytes > state_.staging_size) {
    state_.staging = nullptr;
    state_.staging_size = 0;
    state_.staging = driver().AllocatePinned(bytes + bytes / 8);
    state_.staging_size = bytes + bytes / 8;
  }
  return {state_.staging.get(), bytes};
}

Buffer Stream::Upload(size_t bytes, const std::function<void(std::byte*)>& fill) {
  Buffer buffer = Allocate(bytes);
  if (bytes == 0) return buffer;
  const std::span<std::byte> staging = Staging(bytes);
  fill(staging.data());
  driver().Write(lane_, buffer, staging);
  in_use_.clear();
  return buffer;
}

const std::byte* Stream::DownloadBytes(const Buffer& buffer, size_t bytes) {
  if (bytes == 0) return nullptr;
  const std::span<std::byte> staging = Staging(bytes);
  driver().Read(lane_, buffer, staging);
  in_use_.clear();
  return staging.data();
}

void Stream::LaunchTuned(const std::string& kernel, int64_t pixels, const std::function<void(int)>& launch) {
  constexpr int64_t kEnoughPixels = 1 << 20;
  constexpr std::array kGroupSizes{32, 64, 128, 256};
  if (const auto known = state_.best_group_sizes.find(kernel); known != state_.best_group_sizes.end()) {
    return launch(known->second);
  }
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
  state_.best_group_sizes[kernel] = by_seconds.begin()->second;
}

void Stream::Finish() {
  driver().Finish(lane_);
  in_use_.clear();
}

}  // namespace slidemill
