// The back end for OpenCL 1.2, through the ICD loader.
#include <CL/cl.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/cache.h"
#include "core/hash.h"
#include "kernels/device/driver.h"
#include "kernels/device/signal_handlers.h"

namespace slidemill {
namespace {

constexpr std::string_view kSource =
#include "opencl_source.inc"
    ;
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -w";
constexpr cl_uint kNvidia = 0x10DE;
constexpr cl_device_info kUuid = 0x106A;         // of cl_khr_device_uuid
constexpr cl_device_info kAmdTopology = 0x4037;  // of cl_amd_device_attribute_query
constexpr cl_device_info kPciBusInfo = 0x410F;   // of cl_khr_pci_bus_info

void Check(cl_int status, std::string_view doing) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    throw DeviceMemoryError("out of memory in {} (OpenCL error {})", doing, status);
  }
  if (status != CL_SUCCESS) throw DeviceError("OpenCL error {} in {}", status, doing);
}

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

// For the functions that return a new object, and their status through a last argument.
template <class Create, class Release, class... Argument>
auto Make(std::string_view doing, Create create, Release release, Argument... arguments) {
  cl_int status = CL_SUCCESS;
  const auto handle = create(arguments..., &status);
  Check(status, doing);
  return Owned<std::remove_const_t<decltype(handle)>>(handle, release);
}

template <class T>
T Property(cl_device_id device, cl_device_info name) {
  T value{};
  clGetDeviceInfo(device, name, sizeof value, &value, nullptr);
  return value;
}

std::string Text(cl_device_id device, cl_device_info name) {
  return Property<std::array<char, 1024>>(device, name).data();
}

cl_mem MemoryOf(const Buffer& buffer) { return reinterpret_cast<cl_mem>(buffer.get()); }

Owned<cl_mem> NewMemory(const Owned<cl_context>& context, cl_mem_flags flags, size_t bytes,
                        const void* contents = nullptr) {
  return Make("an allocation", clCreateBuffer, clReleaseMemObject, context.get(), flags, bytes,
              const_cast<void*>(contents));
}

class OpenClQueue final : public Queue {
 public:
  OpenClQueue(Owned<cl_context> context, Owned<cl_program> program, Owned<cl_command_queue> commands)
      : context_(std::move(context)), program_(std::move(program)), commands_(std::move(commands)) {}

  void Write(const Buffer& to, std::span<const std::byte> from) override {
    Check(
        clEnqueueWriteBuffer(commands_.get(), MemoryOf(to), CL_FALSE, 0, from.size(), from.data(), 0, nullptr, nullptr),
        "an upload");
  }

  void Read(const Buffer& from, std::span<std::byte> to) override {
    Check(clEnqueueReadBuffer(commands_.get(), MemoryOf(from), CL_FALSE, 0, to.size(), to.data(), 0, nullptr, nullptr),
          "a download");
  }

  void Fill(const Buffer& buffer, uint8_t value, size_t bytes) override {
    Check(clEnqueueFillBuffer(commands_.get(), MemoryOf(buffer), &value, 1, 0, bytes, 0, nullptr, nullptr), "a fill");
  }

  void Launch(const std::string& name, const Groups& groups, std::span<const KernelArgument> arguments) override {
    Owned<cl_kernel>& kernel = kernels_[name];
    if (!kernel) kernel = Make(name, clCreateKernel, clReleaseKernel, program_.get(), name.c_str());
    // A kernel remembers its last arguments, and so would not miss one. CUDA checks nothing at all.
    cl_uint expected = 0;
    Check(clGetKernelInfo(kernel.get(), CL_KERNEL_NUM_ARGS, sizeof expected, &expected, nullptr), name);
    if (expected != arguments.size()) Check(CL_INVALID_KERNEL_ARGS, name);

    std::vector<Owned<cl_mem>> constants;
    for (cl_uint i = 0; i < expected; ++i) {
      const auto& [kind, data, size] = arguments[i];
      const void* handle = data;
      if (kind == KernelArgument::Kind::kConstant) {
        handle = constants.emplace_back(NewMemory(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size, data)).get();
      }
      Check(kind == KernelArgument::Kind::kValue ? clSetKernelArg(kernel.get(), i, size, data)
                                                 : clSetKernelArg(kernel.get(), i, sizeof handle, &handle),
            name);
    }
    const std::array<size_t, 3> local{static_cast<size_t>(groups.size), 1, 1};
    std::array<size_t, 3> global{};
    std::ranges::transform(local, groups.count, global.begin(), std::multiplies());
    Check(clEnqueueNDRangeKernel(commands_.get(), kernel.get(), 3, nullptr, global.data(), local.data(), 0, nullptr,
                                 nullptr),
          name);
  }

  void Finish() override { Check(clFinish(commands_.get()), "a kernel or a copy"); }

 private:
  Owned<cl_context> context_;
  Owned<cl_program> program_;
  Owned<cl_command_queue> commands_;
  // Setting a kernel's arguments is not thread-safe, so each queue has kernels of its own.
  std::map<std::string, Owned<cl_kernel>> kernels_;
};

class OpenClDriver final : public Driver {
 public:
  explicit OpenClDriver(cl_device_id device) : device_(device) {
    const KeptSignalHandlers kept;
    context_ = Make("making a context", clCreateContext, clReleaseContext, nullptr, 1, &device_, nullptr, nullptr);
    mapping_ = NewCommands();
    const std::string key = Text(device_, CL_DEVICE_NAME) + Text(device_, CL_DRIVER_VERSION) + kBuildOptions;
    const Path cached = CacheFolder() / fmt::format("opencl-{:016x}.bin", Hash(key + std::string(kSource)));
    if (!LoadProgram(cached)) CompileProgram(cached);
  }

  std::unique_ptr<Queue> NewQueue() override {
    return std::make_unique<OpenClQueue>(context_, program_, NewCommands());
  }

  Buffer Allocate(size_t bytes) override { return AsBuffer(NewMemory(context_, CL_MEM_READ_WRITE, bytes)); }

  Buffer Slice(const Buffer& whole, size_t offset, size_t bytes) override {
    const cl_buffer_region region{offset, bytes};
    return AsBuffer(Make("slicing", clCreateSubBuffer, clReleaseMemObject, MemoryOf(whole), CL_MEM_READ_WRITE,
                         CL_BUFFER_CREATE_TYPE_REGION, &region));
  }

  // OpenCL pins only what it has allocated and mapped itself.
  std::shared_ptr<std::byte> AllocatePinned(size_t bytes) override {
    const Owned<cl_mem> memory = NewMemory(context_, CL_MEM_ALLOC_HOST_PTR, bytes);
    cl_int status = CL_SUCCESS;
    void* mapped = clEnqueueMapBuffer(mapping_.get(), memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                      nullptr, nullptr, &status);
    Check(status, "pinning memory");
    return {static_cast<std::byte*>(mapped), [memory, queue = mapping_](std::byte* address) {
              clEnqueueUnmapMemObject(queue.get(), memory.get(), address, 0, nullptr, nullptr);
              clFinish(queue.get());
            }};
  }

 private:
  static Buffer AsBuffer(const Owned<cl_mem>& memory) { return {memory, reinterpret_cast<std::byte*>(memory.get())}; }

  Owned<cl_command_queue> NewCommands() const {
    return Make("making a queue", clCreateCommandQueue, clReleaseCommandQueue, context_.get(), device_, 0);
  }

  bool Build() { return clBuildProgram(program_.get(), 1, &device_, kBuildOptions, nullptr, nullptr) == CL_SUCCESS; }

  bool LoadProgram(const Path& cached) try {
    const std::optional<std::string> binary = ReadFromCache(cached);
    if (!binary) return false;
    const size_t size = binary->size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary->data());
    program_ = Make("loading", clCreateProgramWithBinary, clReleaseProgram, context_.get(), 1, &device_, &size, &bytes,
                    nullptr);
    return Build();
  } catch (const DeviceError&) {
    return false;
  }

  void CompileProgram(const Path& cached) {
    const char* text = kSource.data();
    program_ = Make("compiling", clCreateProgramWithSource, clReleaseProgram, context_.get(), 1, &text, nullptr);
    if (!Build()) {
      std::vector<char> log(1 << 20);
      clGetProgramBuildInfo(program_.get(), device_, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
      throw DeviceError("the kernels do not compile: {:.2000}", log.data());
    }
    // PoCL keeps a cache of its own, and would compile every kernel a second time to fill ours.
    if (Text(device_, CL_DEVICE_VERSION).find("PoCL") != std::string::npos) return;
    size_t size = 0;
    clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
    std::string binary(size, '\0');
    char* bytes = binary.data();
    if (size > 0 &&
        clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr) == CL_SUCCESS) {
      WriteToCache(cached, binary);
    }
  }

  cl_device_id device_;
  Owned<cl_context> context_;
  Owned<cl_program> program_;
  Owned<cl_command_queue> mapping_;  // of pinned memory
};

std::string ObstacleOf(cl_device_id device) {
  if (Property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "it has no compiler";
  if (Property<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) return "it is big-endian";
  if (Property<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < kLargestGroup) return "its work-groups are too small";
  return "";
}

// Ranks that are each shown one card all count it as their first, so the index is the last resort. AMD's driver gives
// no UUID, but the card's place on the bus.
std::string IdOf(cl_device_id device, size_t index) {
  struct AmdTopology {
    cl_uint type;
    std::array<cl_uchar, 17> unused;
    cl_uchar bus;
    cl_uchar slot;
    cl_uchar function;
  };
  constexpr cl_uint kPciExpress = 1;
  if (const auto uuid = Property<std::array<uint64_t, 2>>(device, kUuid); uuid != decltype(uuid){}) {
    return fmt::format("{:016x}{:016x}", uuid[0], uuid[1]);
  }
  if (const auto pci = Property<std::array<cl_uint, 4>>(device, kPciBusInfo); pci != decltype(pci){}) {
    return fmt::format("pci-{:04x}:{:02x}:{:02x}.{:x}", pci[0], pci[1], pci[2], pci[3]);
  }
  if (const auto amd = Property<AmdTopology>(device, kAmdTopology); amd.type == kPciExpress) {
    return fmt::format("pci-{:02x}:{:02x}.{:x}", amd.bus, amd.slot, amd.function);
  }
  return fmt::format("opencl-{}", index);
}

DeviceInfo InfoOf(cl_device_id device, size_t index) {
  return {.backend = "opencl",
          .name = Text(device, CL_DEVICE_NAME),
          .id = IdOf(device, index),
          .driver_version = Text(device, CL_DRIVER_VERSION),
          .memory = Property<int64_t>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .is_cpu = (Property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
          .is_nvidia = Property<cl_uint>(device, CL_DEVICE_VENDOR_ID) == kNvidia,
          .obstacle = ObstacleOf(device),
          .open = [device] { return std::make_unique<OpenClDriver>(device); }};
}

}  // namespace

Discovery FindOpenClDevices() {
  constexpr cl_uint kMost = 64;
  const KeptSignalHandlers kept;  // PoCL would replace them
  setenv("POCL_SIGFPE_HANDLER", "0", 0);
  std::array<cl_platform_id, kMost> platforms{};
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(kMost, platforms.data(), &platform_count) != CL_SUCCESS) return {{}, "no driver is installed"};

  Discovery found;
  for (cl_platform_id platform : std::span(platforms).first(std::min(platform_count, kMost))) {
    std::array<cl_device_id, kMost> devices{};
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, kMost, devices.data(), &count) != CL_SUCCESS) continue;
    for (cl_device_id device : std::span(devices).first(std::min(count, kMost))) {
      found.devices.push_back(InfoOf(device, found.devices.size()));
    }
  }
  if (found.devices.empty()) found.lack = "the drivers see no device";
  return found;
}

}  // namespace slidemill
