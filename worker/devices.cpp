#include "worker/devices.h"

#include <algorithm>

#include "core/text.h"
#include "worker/device_proof.h"

namespace slidemill {
namespace {

// Each rank tells its number and what it sees.
std::vector<std::string> OwnShare(Mailbox& mailbox, const std::vector<DeviceInfo>& chosen, bool all_need_one) {
  std::string own = std::to_string(mailbox.rank());
  for (const DeviceInfo& device : chosen) own += " " + device.id;
  const std::vector<std::string> node = mailbox.GatherOnNode(own);
  std::vector<std::vector<std::string>> visible;
  for (const std::string& line : node) {
    const std::vector<std::string_view> words = Split(line, ' ');
    visible.emplace_back(words.begin() + 1, words.end());
  }
  return ShareOutDevices(visible, all_need_one)[std::ranges::find(node, own) - node.begin()];
}

// An empty text for a device that can be trusted.
std::string WhyUnfit(Device& device) try {
  const std::string wrong = FindWrongOperations(device);
  return wrong.empty() ? "" : "does not give the CPU's bytes in " + wrong;
} catch (const DeviceError& error) {
  return fmt::format("failed while it was compared with the CPU: {}", error.what());
}

}  // namespace

OpenedDevices OpenAccelerators(Mailbox& mailbox, const std::vector<std::string>& words) {
  OpenedDevices opened;
  const auto go_without = [&](std::string_view why) {
    opened.warnings.push_back(fmt::format("goes without a GPU: {}", why));
  };
  std::vector<DeviceInfo> chosen;
  try {
    const Inventory inventory = TakeInventory(words);
    chosen = ChooseDevices(inventory, words);
    std::ranges::for_each(DescribeUnusable(inventory, words), go_without);
  } catch (const UsageError& error) {
    opened.mistake = error.what();
    go_without(Split(opened.mistake, '.')[0]);
  }
  const std::vector<std::string> share = OwnShare(mailbox, chosen, !words.empty());

  for (const DeviceInfo& device : chosen) {
    if (std::ranges::count(share, device.id) == 0 || opened.accelerators.size() + 1 == kMostProcessors) continue;
    try {
      auto accelerator = std::make_shared<Device>(device, device.open());
      if (const std::string why = WhyUnfit(*accelerator); !why.empty()) {
        go_without(fmt::format("{} device {} {}. The CPU does its work, and the results are the same", device.backend,
                               device.name, why));
      } else {
        opened.accelerators.push_back(std::move(accelerator));
      }
    } catch (const DeviceError& error) {
      const std::string message =
          fmt::format("{} device {} cannot be opened: {}", device.backend, device.name, error.what());
      go_without(message);
      if (!words.empty()) opened.mistake = message;
    }
  }
  return opened;
}

void CheckPinnedDevices(const Pipeline& pipeline, const Accelerators& accelerators) {
  std::vector<std::string> in_use{"cpu"};
  for (const std::shared_ptr<Device>& device : accelerators) in_use.push_back(device->info().backend);
  for (const Pipeline::Step& step : pipeline.steps) {
    const std::string& pinned = step.placement.device;
    if (pinned.empty() || std::ranges::count(in_use, pinned) > 0) continue;
    throw UsageError(
        "{0}: the step is pinned to {1}, but the run has only {2}; add --devices cpu,{1}, and see `slidemill devices`",
        step.place, pinned, Join(in_use, ", "));
  }
}

}  // namespace slidemill
