// Preloaded into the program, this makes OpenCL fail. SLIDEMILL_FAULT is "allocation N", "launch N" or "lost N":
// from the Nth allocation or launch on, those fail, or after the Nth launch everything does.
// With "wrong N", a bit of the first byte is flipped in every download of N bytes or more.
// With "bus N", the device tells where it is as AMD's driver does, and in no other way.
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

std::atomic<int> allocations = 0;
std::atomic<int> launches = 0;

bool Fails(std::string_view kind, int count) {
  const char* fault = std::getenv("SLIDEMILL_FAULT");
  return fault != nullptr && std::string_view(fault).starts_with(kind) && count >= std::atoi(fault + kind.size());
}

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

}  // namespace

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_ret) {
  constexpr cl_device_info kUuid = 0x106A;
  constexpr cl_device_info kPciBusInfo = 0x410F;
  const char* fault = std::getenv("SLIDEMILL_FAULT");
  if (fault != nullptr && std::string_view(fault).starts_with("bus")) {
    if (name == kUuid || name == kPciBusInfo) return CL_INVALID_VALUE;
    if (name == CL_DEVICE_TOPOLOGY_AMD && size == 24) {
      std::array<unsigned char, 24> topology{1};  // of the PCI Express kind; the last three are its address
      topology[21] = static_cast<unsigned char>(std::atoi(fault + 3));
      std::memcpy(value, topology.data(), size);
      return CL_SUCCESS;
    }
  }
  return REAL(clGetDeviceInfo)(device, name, size, value, size_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr, cl_int* errcode_ret) {
  if (!Fails("allocation", ++allocations)) return REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
  *errcode_ret = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
  const int count = ++launches;
  if (Fails("launch", count) || Fails("lost", count)) return CL_OUT_OF_RESOURCES;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* to, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  if (Fails("lost", launches)) return CL_OUT_OF_RESOURCES;
  const bool is_wrong = Fails("wrong", static_cast<int>(size));
  const cl_int status = REAL(clEnqueueReadBuffer)(queue, buffer, is_wrong ? CL_TRUE : blocking, offset, size, to, waits,
                                                  wait_list, event);
  if (is_wrong) *static_cast<unsigned char*>(to) ^= 1;
  return status;
}
