// An accelerator is used only once it has given the CPU's bytes.
#pragma once

#include "kernels/device/device.h"

namespace slidemill {

// The operations in which the device differs from the CPU, as a list in words, or an empty text. The cache keeps the
// verdict for each card, driver and build. Throws DeviceError.
std::string FindWrongOperations(Device& device);

}  // namespace slidemill
