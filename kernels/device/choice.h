// Which of a node's devices a rank uses.
#pragma once

#include "kernels/device/device.h"

namespace slidemill {

using Accelerators = std::vector<std::shared_ptr<Device>>;

// The devices of CUDA, and then those of OpenCL.
struct Inventory {
  std::vector<DeviceInfo> devices;
  std::vector<std::string> lacks;  // such as "cuda: there is no NVIDIA driver"
};

// `words` are those of --devices. Without any, the drivers are loaded only if the system shows a GPU, since that is
// slow.
Inventory TakeInventory(const std::vector<std::string>& words);

// Without words, every real GPU. A card that CUDA drives is not also taken through OpenCL, and a device that is really
// the CPU only if OpenCL is asked for and has no other. Throws UsageError if a word names nothing that can be used.
std::vector<DeviceInfo> ChooseDevices(const Inventory& inventory, const std::vector<std::string>& words);

// The GPUs that the words, or without any the cluster's scheduler, have asked for and that ChooseDevices must leave
// out, each with the reason.
std::vector<std::string> DescribeUnusable(const Inventory& inventory, const std::vector<std::string>& words);

// `visible` has the ids of the devices that each rank on the node has chosen. Each device goes to one rank that sees
// it. If `all_need_one`, the ranks that are left over share. Returns the ids for each rank.
std::vector<std::vector<std::string>> ShareOutDevices(const std::vector<std::vector<std::string>>& visible,
                                                      bool all_need_one);

// Such as "cuda: NVIDIA A100, 40960 MiB".
std::string Describe(const DeviceInfo& device);

}  // namespace slidemill
