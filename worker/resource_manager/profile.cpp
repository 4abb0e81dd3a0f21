#include "worker/resource_manager/profile.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/cache.h"
#include "core/hash.h"
#include "core/text.h"
#include "kernels/cpu/instruction_sets.h"

namespace slidemill {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;

// Per megapixel on a core. They need only be of the right order, since the first tile corrects them.
constexpr double kTypicalOperation = 1e-3;
constexpr double kTypicalRead = 8e-3;
constexpr double kTypicalRecord = 3e-3;
constexpr double kTypicalCopyRate = 5e9;
constexpr double kSpeedupOfCpuDevice = 0.05;
constexpr double kSpeedupOfRead = 5;

// One task leaves a card idle while its thread prepares it and reads its result. Each may take 2 GB, beside the tiles.
int TasksAtOnce(const DeviceInfo& device) {
  constexpr int64_t kBytesPerTask = int64_t{3} << 30;
  return device.is_cpu ? 1 : static_cast<int>(std::clamp<int64_t>(device.memory / kBytesPerTask, 1, 8));
}

std::string ProcessorName() {
  std::ifstream info("/proc/cpuinfo");
  std::string line;
  while (std::getline(info, line) && !line.starts_with("model name")) continue;
  return fmt::format("{} ({})", Trim(Split(line, ':').back()), cpu::CurrentInstructionSet());
}

double Positive(const Json& json) {
  const double value = json;
  if (value < 1e-12 || value > 1e15) throw std::range_error("no time or rate");
  return value;
}

Profile::Speed SpeedOf(const Plan::Step& step, const std::optional<Profile>& profile, const DeviceInfo& device) {
  if (step.operation == nullptr)
    return {kTypicalRead, kTypicalRead / (device.is_cpu ? kSpeedupOfCpuDevice : kSpeedupOfRead)};
  if (profile && profile->operations.contains(ProfileKey(step))) return profile->operations.at(ProfileKey(step));
  return {kTypicalOperation, kTypicalOperation / (device.is_cpu ? kSpeedupOfCpuDevice : step.operation->speedup)};
}

}  // namespace

std::string ProfileKey(const Plan::Step& step) {
  const bool has_choice = Includes(step.operation->inputs[0].accepts, Kind::kGray);
  return step.operation->name + (has_choice && step.signature.input_types[0].kind == Kind::kMask ? " (mask)" : "");
}

Path ProfilePath(const DeviceInfo& device) {
  return CacheFolder() / fmt::format("profile-{}-{:016x}.json", device.backend, Hash(ProcessorName() + device.name));
}

std::optional<Profile> LoadProfile(const DeviceInfo& device) try {
  const Json json = Json::parse(ReadIfPresent(ProfilePath(device)).value_or(""));
  if (json.at("slidemill_profile") != kVersion) return std::nullopt;
  Profile profile{{}, Positive(json.at("upload_bytes_per_second")), Positive(json.at("download_bytes_per_second"))};
  for (const auto& [key, speed] : json.at("seconds_per_megapixel").items()) {
    profile.operations[key] = {Positive(speed.at("core")), Positive(speed.at("device"))};
  }
  return profile;
} catch (const std::exception&) {
  return std::nullopt;
}

void StoreProfile(const Profile& profile, const DeviceInfo& device) {
  Json json{{"slidemill_profile", kVersion},
            {"processor", ProcessorName()},
            {"device", device.name},
            {"upload_bytes_per_second", profile.upload_rate},
            {"download_bytes_per_second", profile.download_rate}};
  for (const auto& [key, speed] : profile.operations) {
    json["seconds_per_megapixel"][key] = {{"core", speed.core_seconds}, {"device", speed.device_seconds}};
  }
  MakeFolder(CacheFolder());
  PublishFile(ProfilePath(device), json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

CostModel GuessCosts(std::span<const Plan> plans, const Accelerators& accelerators) {
  std::vector<CostModel::Guess> guesses;
  std::vector<const Plan::Step*> steps;  // by guess; null for recording
  for (const Plan& plan : plans) {
    for (const Plan::Step& step : plan.steps) {
      guesses.push_back({{step.operation != nullptr ? kTypicalOperation : kTypicalRead}, step.placement.speedup});
      steps.push_back(&step);
    }
    guesses.push_back({{kTypicalRecord}});
    steps.push_back(nullptr);
  }

  std::vector<CostModel::Accelerator> described;
  for (const std::shared_ptr<Device>& device : accelerators) {
    const std::optional<Profile> profile = LoadProfile(device->info());
    described.push_back({profile ? (profile->upload_rate + profile->download_rate) / 2 : kTypicalCopyRate,
                         TasksAtOnce(device->info())});
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i] == nullptr) continue;
      const Profile::Speed speed = SpeedOf(*steps[i], profile, device->info());
      std::vector<double>& seconds = guesses[i].seconds;
      if (seconds.size() == 1) seconds[kCores] = speed.core_seconds;
      seconds.push_back(seconds[kCores] * speed.device_seconds / speed.core_seconds);
    }
  }
  return {guesses, described};
}

}  // namespace slidemill
