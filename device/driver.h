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

// A device's three streams. Work on one is done in order, and overlaps that on the others.
enum class Lane : uint8_t { kUpload, kCompute, kDownload };
inline constexpr size_t kLanes = 3;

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

// Any thread may call it, but only one at a time for each lane. All but destructors throw DeviceError.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual Buffer Allocate(size_t bytes) = 0;
  // A part of a buffer, from a multiple of 4096 bytes on.
  virtual Buffer Slice(const Buffer& whole, size_t offset, size_t bytes) = 0;
  // Host memory that the device can copy by itself.
  virtual std::shared_ptr<std::byte> AllocatePinned(size_t bytes) = 0;

  // These three return when the lane has run dry.
  virtual void Write(Lane lane, const Buffer& to, std::span<const std::byte> from) = 0;
  virtual void Read(Lane lane, const Buffer& from, std::span<std::byte> to) = 0;
  virtual void Finish(Lane lane) = 0;

  // These two return at once.
  virtual void Fill(Lane lane, const Buffer& buffer, uint8_t value, size_t bytes) = 0;
  virtual void Launch(Lane lane, const std::string& kernel, const Groups& groups,
                      std::span<const KernelArgument> arguments) = 0;
};

struct DeviceInfo {
  std::string backend;  // "cuda" or "opencl"
  std::string name;
  std::string id;  // the same for all processes on the node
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
