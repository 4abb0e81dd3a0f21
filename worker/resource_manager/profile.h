// How fast a core and an accelerator are at each operation. `slidemill calibrate` stores this for each kind of machine.
#pragma once

#include "core/file.h"
#include "worker/resource_manager/tile_values.h"

namespace slidemill {

struct Profile {
  struct Speed {
    double core_seconds = 0;  // per megapixel
    double device_seconds = 0;
  };

  std::map<std::string, Speed> operations;  // by ProfileKey
  double upload_rate = 0;                   // bytes per second
  double download_rate = 0;
};

// The operation's name, and whether it works on masks where it could work on grey images, which is far faster.
std::string ProfileKey(const Plan::Step& step);

// The file is named after the processor and the device, so unlike nodes can share one home folder.
Path ProfilePath(const DeviceInfo& device);
// Nothing if there is none, or if it is damaged.
std::optional<Profile> LoadProfile(const DeviceInfo& device);
// Throws OutputError.
void StoreProfile(const Profile& profile, const DeviceInfo& device);

// Where a run starts: from the pipeline's pins, else from the profiles, else from the operations' declarations.
// Each plan has its steps and then its record, and they follow each other.
CostModel GuessCosts(std::span<const Plan> plans, const Accelerators& accelerators);
inline CostModel GuessCosts(const Plan& plan, const Accelerators& accelerators) {
  return GuessCosts({&plan, 1}, accelerators);
}

}  // namespace slidemill
