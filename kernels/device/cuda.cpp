// The back end for the CUDA runtime. It is linked statically, so the program starts on a node without a driver.
#include "kernels/device/driver.h"

#ifdef SLIDEMILL_WITH_CUDA

#include <cuda_runtime_api.h>

#include <cstring>

#include "core/file.h"

// From the source that cmake/kernels.cmake writes. Null for an unknown name.
const void* FindCudaKernel(const char* name);

namespace slidemill {
namespace {

constexpr int kOldestArchitecture = 75;

void Check(cudaError_t status, std::string_view doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or a later call would report it again
  if (status == cudaErrorMemoryAllocation) throw DeviceMemoryError("out of memory in {}", doing);
  throw DeviceError("CUDA error {} in {}: {}", static_cast<int>(status), doing, cudaGetErrorString(status));
}

// The current device belongs to the calling thread.
void Select(int device) { Check(cudaSetDevice(device), "choosing the device"); }

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(int device) : device_(device) {
    Select(device_);
    cudaStream_t stream = nullptr;
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    stream_.reset(stream, cudaStreamDestroy);
  }

  void Write(const Buffer& to, std::span<const std::byte> from) override {
    Check(cudaMemcpyAsync(to.get(), from.data(), from.size(), cudaMemcpyHostToDevice, Selected()), "an upload");
  }

  void Read(const Buffer& from, std::span<std::byte> to) override {
    Check(cudaMemcpyAsync(to.data(), from.get(), to.size(), cudaMemcpyDeviceToHost, Selected()), "a download");
  }

  void Fill(const Buffer& buffer, uint8_t value, size_t bytes) override {
    Check(cudaMemsetAsync(buffer.get(), value, bytes, Selected()), "a fill");
  }

  // CUDA takes the address of each argument, and keeps them all in constant memory.
  void Launch(const std::string& kernel, const Groups& groups, std::span<const KernelArgument> arguments) override {
    std::vector<void*> addresses;
    for (const KernelArgument& argument : arguments) {
      const void* address = argument.kind == KernelArgument::Kind::kBuffer ? &argument.data : argument.data;
      addresses.push_back(const_cast<void*>(address));
    }
    const dim3 grid(groups.count[0], groups.count[1], groups.count[2]);
    Check(cudaLaunchKernel(FindCudaKernel(kernel.c_str()), grid, dim3(groups.size), addresses.data(), 0, Selected()),
          kernel);
  }

  void Finish() override { Check(cudaStreamSynchronize(Selected()), "a kernel or a copy"); }

 private:
  cudaStream_t Selected() const {
    Select(device_);
    return stream_.get();
  }

  int device_;
  std::shared_ptr<CUstream_st> stream_;
};

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int index) : index_(index) {
    Select(index_);
    Check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "starting");  // a thread that waits leaves its core
  }

  std::unique_ptr<Queue> NewQueue() override { return std::make_unique<CudaQueue>(index_); }

  Buffer Allocate(size_t bytes) override {
    Select(index_);
    void* memory = nullptr;
    Check(cudaMalloc(&memory, bytes), "an allocation");
    return {static_cast<std::byte*>(memory), [index = index_](std::byte* address) {
              cudaSetDevice(index);
              cudaFree(address);
            }};
  }

  Buffer Slice(const Buffer& whole, size_t offset, size_t /*bytes*/) override { return {whole, whole.get() + offset}; }

  std::shared_ptr<std::byte> AllocatePinned(size_t bytes) override {
    Select(index_);
    void* memory = nullptr;
    Check(cudaMallocHost(&memory, bytes), "pinning memory");
    return {static_cast<std::byte*>(memory), cudaFreeHost};
  }

 private:
  int index_;
};

// A driver that is too old hides its cards, so it stands for them.
DeviceInfo OutdatedDriver(int version) {
  constexpr int kNeeded = CUDART_VERSION / 1000;
  return {.backend = "cuda",
          .name = fmt::format("NVIDIA's driver for CUDA {}.{}", version / 1000, version % 1000 / 10),
          .is_nvidia = true,
          .obstacle = fmt::format("this slidemill needs one for CUDA {}; update the driver, or build slidemill with "
                                  "the toolkit of CUDA {}",
                                  kNeeded, version / 1000)};
}

}  // namespace

// The runtime itself honours CUDA_VISIBLE_DEVICES.
Discovery FindCudaDevices() {
  int version = 0;
  cudaDriverGetVersion(&version);
  if (version == 0) return {{}, "there is no NVIDIA driver"};
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) return {{OutdatedDriver(version)}};
  if (status != cudaSuccess) return {{}, cudaGetErrorString(status)};

  Discovery found;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp card{};
    if (cudaGetDeviceProperties(&card, index) != cudaSuccess) continue;
    std::array<uint64_t, 2> uuid{};
    std::memcpy(uuid.data(), card.uuid.bytes, sizeof uuid);
    const bool is_too_old = 10 * card.major + card.minor < kOldestArchitecture;
    found.devices.push_back(
        {.backend = "cuda",
         .name = card.name,
         .id = fmt::format("{:016x}{:016x}", uuid[0], uuid[1]),
         .driver_version = fmt::format("{} {}", version, ReadIfPresent("/sys/module/nvidia/version").value_or("")),
         .memory = static_cast<int64_t>(card.totalGlobalMem),
         .is_nvidia = true,
         .obstacle = is_too_old ? "its compute capability is below 7.5" : "",
         .open = [index] { return std::make_unique<CudaDriver>(index); }});
  }
  return found;
}

}  // namespace slidemill

#else

slidemill::Discovery slidemill::FindCudaDevices() { return {{}, "this program was built without CUDA"}; }

#endif
