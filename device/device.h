// An accelerator: its pool of memory, and its streams. The same launch code serves CUDA and OpenCL.
#pragma once

#include <cstring>
#include <map>
#include <mutex>
#include <type_traits>

#include "core/buffer_pool.h"
#include "device/driver.h"

namespace slidemill {

// Marks a kernel's argument as one for constant memory.
template <class T>
struct Constant {
  const T& value;
};

// It must outlive its buffers.
class Device {
 public:
  // Without a pool, a buffer is exactly as large as was asked, which lets checkers see an overrun.
  enum class Pooling : uint8_t { kOn, kOff };

  Device(DeviceInfo info, std::unique_ptr<Driver> driver, Pooling pooling = Pooling::kOn);

  const DeviceInfo& info() const { return info_; }
  // Returns the pool's idle memory to the driver.
  void Trim() { pool_.Trim(); }

 private:
  friend class Stream;

  struct LaneState {
    std::mutex mutex;
    std::shared_ptr<std::byte> staging;
    size_t staging_size = 0;
    std::map<std::string, int> best_group_sizes;  // by kernel
  };

  DeviceInfo info_;
  std::unique_ptr<Driver> driver_;
  Pooling pooling_;
  BufferPool pool_;
  std::array<LaneState, kLanes> lanes_;
};

// The sole use of one lane, for as long as it lives. Its buffers stay out of the pool until the work on them is done.
class Stream {
 public:
  Stream(Device& device, Lane lane);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // It holds anything.
  Buffer Allocate(size_t bytes);
  Buffer Filled(size_t bytes, uint8_t value);

  // `fill` writes the contents into pinned memory.
  Buffer Upload(size_t bytes, const std::function<void(std::byte*)>& fill);
  template <class T>
  Buffer Upload(const std::vector<T>& items) {
    return Upload(items.size() * sizeof(T), [&](std::byte* to) { std::ranges::copy(items, reinterpret_cast<T*>(to)); });
  }

  // Waits for the lane's work. The items lie in pinned memory, until this stream's next copy.
  template <class T>
  std::span<const T> Download(const Buffer& buffer, size_t count) {
    return {reinterpret_cast<const T*>(DownloadBytes(buffer, count * sizeof(T))), count};
  }

  // The arguments are buffers, Constants, and numbers of exactly the kernel's types.
  template <class... Argument>
  void Launch(const std::string& kernel, const Groups& groups, const Argument&... arguments) {
    if (groups.count[0] == 0 || groups.count[1] == 0) return;
    const std::array<KernelArgument, sizeof...(Argument)> list{Pass(arguments)...};
    driver().Launch(lane_, kernel, groups, list);
  }

  // Calls launch(group size) with the size that was fastest when this device first ran the kernel on enough pixels.
  void LaunchTuned(const std::string& kernel, int64_t pixels, const std::function<void(int)>& launch);

  void Finish();

 private:
  Driver& driver() const { return *device_.driver_; }
  std::span<std::byte> Staging(size_t bytes);
  const std::byte* DownloadBytes(const Buffer& buffer, size_t bytes);

  KernelArgument Pass(const Buffer& buffer) {
    in_use_.push_back(buffer);
    return {KernelArgument::Kind::kBuffer, buffer.get(), sizeof(void*)};
  }
  template <class T>
  static KernelArgument Pass(const Constant<T>& constant) {
    return {KernelArgument::Kind::kConstant, &constant.value, sizeof(T)};
  }
  template <class T>
    requires(std::is_trivially_copyable_v<T> && sizeof(T) % 4 == 0)
  static KernelArgument Pass(const T& value) {
    return {KernelArgument::Kind::kValue, &value, sizeof(T)};
  }

  Device& device_;
  Lane lane_;
  Device::LaneState& state_;
  std::lock_guard<std::mutex> lock_;
  std::vector<Buffer> in_use_;
};

}  // namespace slidemill
