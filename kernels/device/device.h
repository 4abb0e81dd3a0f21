// An accelerator: its pools of memory, and its streams. The same launch code serves CUDA and OpenCL.
#pragma once

#include <cstring>
#include <map>
#include <mutex>
#include <type_traits>

#include "core/buffer_pool.h"
#include "core/timings.h"
#include "kernels/device/driver.h"

namespace slidemill {

// Marks a kernel's argument as one for constant memory.
template <class T>
struct Constant {
  const T& value;
};

// Thread-safe. A device must outlive its buffers.
class Device {
 public:
  // Without a pool, a buffer is exactly as large as was asked, which lets checkers see an overrun.
  enum class Pooling : uint8_t { kOn, kOff };

  Device(DeviceInfo info, std::unique_ptr<Driver> driver, Pooling pooling = Pooling::kOn);

  const DeviceInfo& info() const { return info_; }
  // Returns the pool's idle memory to the driver.
  void Trim() { memory_.Trim(); }

 private:
  friend class Stream;

  DeviceInfo info_;
  std::unique_ptr<Driver> driver_;
  Pooling pooling_;
  BufferPool memory_;
  BufferPool pinned_;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Queue>> idle_queues_;
  std::map<uint64_t, Buffer> resident_;          // by the hash of their contents
  std::map<std::string, int> best_group_sizes_;  // by kernel
};

// One thread's work on a device, in order, beside that of any number of other streams. Only Download, Finish and the
// destructor wait. Another stream may use this one's buffers once one of those has.
class Stream {
 public:
  explicit Stream(Device& device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // The new buffer holds anything.
  Buffer Allocate(size_t bytes);
  Buffer Filled(size_t bytes, uint8_t value);

  // `fill` writes the contents into pinned memory.
  Buffer Upload(size_t bytes, const std::function<void(std::byte*)>& fill);
  template <class T>
  Buffer Upload(const std::vector<T>& items) {
    return Upload(items.size() * sizeof(T), [&](std::byte* to) { std::ranges::copy(items, reinterpret_cast<T*>(to)); });
  }
  // For what every tile needs, such as weights: the device keeps what `upload` gave when `hash` was first asked for.
  Buffer Resident(uint64_t hash, const std::function<Buffer()>& upload);

  // The items lie in pinned memory, until this stream's next download.
  template <class T>
  std::span<const T> Download(const Buffer& buffer, size_t count) {
    return {reinterpret_cast<const T*>(DownloadBytes(buffer, count * sizeof(T))), count};
  }

  // The arguments are buffers, Constants, and numbers of exactly the kernel's types.
  template <class... Argument>
  void Launch(const std::string& kernel, const Groups& groups, const Argument&... arguments) {
    if (groups.count[0] == 0 || groups.count[1] == 0) return;
    const std::array<KernelArgument, sizeof...(Argument)> list{Pass(arguments)...};
    ++traffic_.launches;
    Enqueue().Launch(kernel, groups, list);
  }

  // Calls launch(group size) with the size that was fastest when this device first ran the kernel on enough pixels.
  void LaunchTuned(const std::string& kernel, int64_t pixels, const std::function<void(int)>& launch);

  void Finish();

  const DeviceTraffic& traffic() const { return traffic_; }

 private:
  struct Allocation {
    Buffer buffer;
    size_t bytes;
  };

  Queue& Enqueue() {
    is_busy_ = true;
    return *queue_;
  }
  const std::byte* DownloadBytes(const Buffer& buffer, size_t bytes);

  static KernelArgument Pass(const Buffer& buffer) {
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
  std::unique_ptr<Queue> queue_;
  bool is_busy_ = false;
  DeviceTraffic traffic_;
  // Held back from the pools, where another stream would get them while this one's work is in flight.
  std::vector<Allocation> allocations_;
  std::vector<std::shared_ptr<std::byte>> uploading_;
  std::shared_ptr<std::byte> downloaded_;
};

}  // namespace slidemill
