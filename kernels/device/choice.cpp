#include "kernels/device/choice.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/text.h"

namespace slidemill {
namespace {

bool SystemShowsGpu() {
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/mali0"},
                             [](const char* node) {
                               std::error_code unreadable;
                               return std::filesystem::exists(node, unreadable);
                             });
}

// SLURM and other schedulers set these for a job that has asked for GPUs. The other values hide all devices.
bool JobWasGivenGpus() {
  return std::ranges::any_of(std::array{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}, [](const char* name) {
    const char* value = std::getenv(name);
    const std::string_view list = value != nullptr ? value : "";
    return !list.empty() && !list.starts_with('-') && list != "NoDevFiles";
  });
}

bool IsWanted(const std::string& backend, const std::vector<std::string>& words) {
  return words.empty() || std::ranges::count(words, backend) > 0;
}

[[noreturn]] void Refuse(const std::string& word, const Inventory& inventory) {
  std::vector<std::string> lines{"cpu"};
  for (const DeviceInfo& device : inventory.devices) lines.push_back(Describe(device));
  throw UsageError("--devices {}: there is no such device that can be used here. These are present:\n  {}{}{}", word,
                   Join(lines, "\n  "), inventory.lacks.empty() ? "" : "\nand these are not:\n  ",
                   Join(inventory.lacks, "\n  "));
}

}  // namespace

Inventory TakeInventory(const std::vector<std::string>& words) {
  Inventory inventory;
  if (words.empty() ? !SystemShowsGpu() && !JobWasGivenGpus() : !IsWanted("cuda", words) && !IsWanted("opencl", words))
    return inventory;
  for (const auto& [backend, found] : {std::pair("cuda", FindCudaDevices()), {"opencl", FindOpenClDevices()}}) {
    inventory.devices.insert(inventory.devices.end(), found.devices.begin(), found.devices.end());
    if (found.devices.empty()) inventory.lacks.push_back(fmt::format("{}: {}", backend, found.lack));
  }
  return inventory;
}

std::vector<DeviceInfo> ChooseDevices(const Inventory& inventory, const std::vector<std::string>& words) {
  std::vector<DeviceInfo> chosen = inventory.devices;
  std::erase_if(chosen, [&](const DeviceInfo& one) { return !one.obstacle.empty() || !IsWanted(one.backend, words); });
  const auto has = [&](const std::string& backend) {
    return std::ranges::count(chosen, backend, &DeviceInfo::backend) > 0;
  };

  const std::vector<std::string> known{"cpu", "opencl", "cuda"};
  for (const std::string& word : words) {
    if (std::ranges::count(known, word) == 0)
      throw UsageError("--devices has no \"{}\"; {}", word, Suggest(word, known));
    if (word != "cpu" && !has(word)) Refuse(word, inventory);
  }
  if (words.empty() ||
      std::ranges::any_of(chosen, [](const auto& one) { return one.backend == "opencl" && !one.is_cpu; })) {
    std::erase_if(chosen, [](const DeviceInfo& one) { return one.is_cpu; });
  }
  if (has("cuda"))
    std::erase_if(chosen, [](const DeviceInfo& one) { return one.backend == "opencl" && one.is_nvidia; });
  return chosen;
}

std::vector<std::string> DescribeUnusable(const Inventory& inventory, const std::vector<std::string>& words) {
  std::vector<std::string> unusable;
  for (const DeviceInfo& device : inventory.devices) {
    if (!device.obstacle.empty() && !device.is_cpu && IsWanted(device.backend, words)) {
      unusable.push_back(Describe(device));
    }
  }
  if (unusable.empty() && words.empty() && JobWasGivenGpus() && ChooseDevices(inventory, words).empty()) {
    std::vector<std::string> reasons{"the job was given GPUs, but no driver shows one"};
    reasons.insert(reasons.end(), inventory.lacks.begin(), inventory.lacks.end());
    unusable.push_back(Join(reasons, "; "));
  }
  return unusable;
}

std::vector<std::vector<std::string>> ShareOutDevices(const std::vector<std::vector<std::string>>& visible,
                                                      bool all_need_one) {
  std::map<std::string, std::vector<size_t>> viewers;
  for (size_t rank = 0; rank < visible.size(); ++rank) {
    for (const std::string& id : visible[rank]) viewers[id].push_back(rank);
  }
  std::vector<std::vector<std::string>> shares(visible.size());
  for (const auto& [id, ranks] : viewers) {
    shares[std::ranges::min(ranks, {}, [&](size_t rank) { return shares[rank].size(); })].push_back(id);
  }
  std::map<std::string, int> guests;
  for (size_t rank = 0; rank < visible.size() && all_need_one; ++rank) {
    if (!shares[rank].empty() || visible[rank].empty()) continue;
    shares[rank] = {std::ranges::min(visible[rank], {}, [&](const std::string& id) { return guests[id]; })};
    ++guests[shares[rank][0]];
  }
  return shares;
}

std::string Describe(const DeviceInfo& device) {
  return fmt::format("{}: {}{}{}{}", device.backend, device.name,
                     device.memory > 0 ? fmt::format(", {} MiB", device.memory >> 20) : "",
                     device.is_cpu ? " (really the CPU)" : "",
                     device.obstacle.empty() ? "" : " (cannot be used: " + device.obstacle + ")");
}

}  // namespace slidemill
