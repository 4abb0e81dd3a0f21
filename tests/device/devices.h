// The devices that the tests run on.
#pragma once

#include "kernels/device/choice.h"
#include "tests/device/guarded_driver.h"

namespace slidemill::test {

inline std::vector<DeviceInfo> DevicesPresent() {
  std::vector<DeviceInfo> devices = TakeInventory({"cuda", "opencl"}).devices;
  std::erase_if(devices, [](const DeviceInfo& device) { return !device.obstacle.empty(); });
  return devices;
}

inline const Accelerators& GuardedDevices() {
  static const auto* const kDevices = [] {  // never destroyed, since the drivers may be gone by then
    auto* devices = new Accelerators;
    for (const DeviceInfo& info : DevicesPresent()) {
      devices->push_back(
          std::make_shared<Device>(info, std::make_unique<GuardedDriver>(info.open(), true), Device::Pooling::kOff));
    }
    return devices;
  }();
  return *kDevices;
}

// Reads small JPEG tiles at three scales, which takes every kernel of reading.
void ExpectToReadSmallTiles(Device& device);

}  // namespace slidemill::test
