// Runs every operation on a core and on an accelerator, on drawn tissue, to time them and to compare their results.
#pragma once

#include "worker/resource_manager/profile.h"

namespace slidemill {

struct Trial {
  Profile profile;
  std::vector<std::string> disagreements;  // the operations whose results differ from the CPU's
};

// On a square tile. A time is the least of the runs, of which the first fills pools and caches. Throws DeviceError.
Trial TryDevice(Device& device, int side, int runs = 3);

// A table of the times and the speedups.
std::string Describe(const Trial& trial, int side);

// For one step, with its inputs on the host. Throws DeviceError.
Value RunOnDevice(const Operation& operation, const Call& call, Kind result_kind, Device& device,
                  double* seconds = nullptr);

}  // namespace slidemill
