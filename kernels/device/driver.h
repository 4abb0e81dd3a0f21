// What CUDA and OpenCL each provide. Only device.h and the tests' wrappers call it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/error.h"

namespace slidemill {

// No kernel is launched in larger groups, and a device that cannot run these is not used.
inline constexpr int kLargestGroup = 256;

// Costs no result: the work is done again on a core.
class DeviceError : public Error {
  using Error::Error;
};

// The device is still sound, and smaller work may fit.
class DeviceMemoryError : public DeviceError {
  using DeviceError::DeviceError;
};

// The work lies outside what the kernels do, such as a rare kind of JPEG. A core does it, and nothing is amiss.
class DeviceDeclines : public DeviceError {
  using DeviceError::DeviceError;
};

// A handle on device memory, which the host cannot follow.
using Buffer = std::shared_ptr<std::byte>;

// A grid of work-groups, each a row of `size` work-items.
struct Groups {
  std::array<int, 3> count;
  int size;
};

struct KernelArgument {
  enum class Kind : uint8_t { kValue, kBuffer, kConstant };

  Kind kind;
  const void* data;  // for a buffer, the handle itself
  size_t size;
};

// A CUDA stream or an OpenCL command queue, for one thread at a time. Its work is done in order, and overlaps that of
// other queues. Only Finish waits, so the host's bytes of a copy must last until then. All of it throws DeviceError.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void Write(const Buffer& to, std::span<const std::byte> from) = 0;
  virtual void Read(const Buffer& from, std::span<std::byte> to) = 0;
  virtual void Fill(const Buffer& buffer, uint8_t value, size_t bytes) = 0;
  virtual void Launch(const std::string& kernel, const Groups& groups, std::span<const KernelArgument> arguments) = 0;
  virtual void Finish() = 0;
};

// Thread-safe. All but the destructor throw DeviceError.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual std::unique_ptr<Queue> NewQueue() = 0;
  virtual Buffer Allocate(size_t bytes) = 0;
  // A part of a buffer, from a multiple of 4096 bytes on.
  virtual Buffer Slice(const Buffer& whole, size_t offset, size_t bytes) = 0;
  // Host memory that the device can copy by itself.
  virtual std::shared_ptr<std::byte> AllocatePinned(size_t bytes) = 0;
};

struct DeviceInfo {
  std::string backend;  // "cuda" or "opencl"
  std::string name;
  std::string id;  // the same for all processes on the node
  std::string driver_version;
  int64_t memory = 0;
  bool is_cpu = false;
  bool is_nvidia = false;
  std::string obstacle;  // why it cannot be used, if it cannot
  std::function<std::unique_ptr<Driver>()> open;
};

// What one back end sees.
struct Discovery {
  std::vector<DeviceInfo> devices;
  std::string lack;  // why there are none
};

Discovery FindCudaDevices();
Discovery FindOpenClDevices();

}  // namespace slidemill
