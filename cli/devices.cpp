// `slidemill devices` and `slidemill calibrate`
#include "cli/commands.h"
#include "core/log.h"
#include "kernels/cpu/instruction_sets.h"
#include "worker/resource_manager/trial.h"
#include "worker/resources.h"

namespace slidemill {
namespace {

// Returns whether it has stored a profile.
bool Calibrate(const DeviceInfo& info, int side) try {
  log::Info("measuring {}", Describe(info));
  Device device(info, info.open());
  const Trial trial = TryDevice(device, side);
  fmt::print("{}\n{}", Describe(info), Describe(trial, side));
  if (!trial.disagreements.empty()) {
    log::Write(log::Level::kError, "this device does not give the CPU's results; leave it out with --devices");
    return false;
  }
  StoreProfile(trial.profile, info);
  fmt::print("stored in {}\n", ProfilePath(info).string());
  return true;
} catch (const DeviceError& error) {
  log::Write(log::Level::kError, fmt::format("{} cannot be measured: {}", Describe(info), error.what()));
  return false;
}

}  // namespace

int DevicesCommand() {
  const int cores = ShareOfNode({AllowedCores()}).threads;
  fmt::print("cpu: {} core(s), with {}\n  used by default\n", cores, cpu::CurrentInstructionSet());
  const Inventory inventory = TakeInventory({"cuda", "opencl"});
  const std::vector<DeviceInfo> by_default = ChooseDevices(TakeInventory({}), {});
  for (const DeviceInfo& device : inventory.devices) {
    fmt::print("{}\n", Describe(device));
    if (!device.obstacle.empty()) continue;
    const bool is_default = std::ranges::any_of(
        by_default, [&](const DeviceInfo& other) { return other.backend == device.backend && other.id == device.id; });
    fmt::print("  {}; {}; its id is {}\n",
               is_default ? "used by default" : "used only with --devices " + device.backend,
               LoadProfile(device) ? "its profile is " + ProfilePath(device).string() : "not calibrated", device.id);
  }
  for (const std::string& lack : inventory.lacks) fmt::print("{}\n", lack);
  return kExitDone;
}

// As in a run, a device that fails does not keep the others from being used.
int CalibrateCommand(const std::vector<std::string>& words, std::optional<int> tile_size) {
  const Inventory inventory = TakeInventory(words);
  const std::vector<DeviceInfo> chosen = ChooseDevices(inventory, words);
  for (const std::string& why : DescribeUnusable(inventory, words)) log::Warning("a GPU is left out: {}", why);
  if (chosen.empty())
    fmt::print("There is no GPU to calibrate, and the CPU alone needs no profile. See `slidemill devices`.\n");
  int exit_code = kExitDone;
  for (const DeviceInfo& info : chosen) {
    if (!Calibrate(info, tile_size.value_or(info.is_cpu ? 1024 : 4096))) exit_code = kExitSlideFailed;
  }
  return exit_code;
}

}  // namespace slidemill
