// On each GPU: compares every operation with the CPU and times it, then runs `classic` and `cells` on drawn tiles in
// four ways. `gpu_check opencl` also accepts an OpenCL device that is really the CPU, and a second argument sets the
// tile size.
#include <sched.h>

#include <semaphore>
#include <set>

#include "core/clock.h"
#include "core/drawn_tissue.h"
#include "core/hash.h"
#include "core/text.h"
#include "pipeline/built_in.h"
#include "worker/resource_manager/resource_manager.h"
#include "worker/resource_manager/trial.h"

namespace slidemill {
namespace {

constexpr double kSecondsPerWay = 8;

struct Throughput {
  double tiles_per_second = 0;
  std::set<uint64_t> answers;  // hashes of the tiles' features, of which there should be one
};

// A quarter of the tile counts as glass, so that the network has some to skip.
TissueMask ThreeQuarters(Size size) {
  TissueMask tissue{Mask({2, 2}), size.width / 2.0, size.height / 2.0};
  tissue.cells.SetSpan(0, 0, 2);
  tissue.cells.Set(0, 1);
  return tissue;
}

Throughput RunPipeline(const char* name, const Rgb& tile, const Processors& processors, const char* policy) {
  const auto plan = std::make_shared<Plan>(
      MakePlan(LoadPipeline({name, std::string(FindBuiltInPipeline(name).text)}), {tile.size(), 1, 0.5}));
  const TissueMask tissue = ThreeQuarters(tile.size());
  Throughput result;
  std::mutex mutex;
  const auto note = [&](uint64_t answer) {
    const std::lock_guard lock(mutex);
    result.answers.insert(answer);
  };
  const auto read = [&] {
    Rgb shared;
    for (int c = 0; c < 3; ++c) shared.channels[c] = tile.channels[c].Share();
    return shared;
  };
  const auto record = [&](const std::vector<Value>& values) {
    Hasher hasher;
    for (const int step : plan->features) {
      const std::vector<double>& cells = std::get<Features>(values[step]).cells;
      hasher.Add({reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(double)});
    }
    note(hasher.Value());
  };

  const int window =
      processors.cores + Scheduler::kTilesPerAccelerator * static_cast<int>(processors.accelerators.size());
  std::counting_semaphore<> room(window);
  ResourceManager manager(processors,
                          MakeScheduler(policy, processors.cores, GuessCosts(*plan, processors.accelerators)));
  const auto end = [&](const std::exception_ptr& error) {
    if (error) note(0);
    room.release();
  };
  const double start = Now();
  int tiles = 0;
  for (; Now() - start < kSecondsPerWay; ++tiles) {
    room.acquire();
    manager.Admit(tiles, {plan, plan->FrameAround(Rect::Of(tile.size()), tissue), read, record});
    manager.RunStage(tiles, 0, [&, key = tiles](const std::exception_ptr& error) {
      if (error) return end(error);
      manager.RunStage(key, 1, end);
    });
  }
  for (int i = 0; i < window; ++i) room.acquire();
  result.tiles_per_second = tiles / (Now() - start);
  return result;
}

bool AgreesInFourWays(const char* pipeline, const Rgb& tile, const std::shared_ptr<Device>& device) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const int cores = std::clamp(CPU_COUNT(&allowed), 1, 16);
  std::set<uint64_t> answers;
  fmt::print("{}, without reading and writing, on {} cores:\n", pipeline, cores);
  const auto way = [&](const char* name, const Processors& processors, const char* policy) {
    Throughput throughput = RunPipeline(pipeline, tile, processors, policy);
    fmt::print("  {:<12}{:>8.2f} tiles/s\n", name, throughput.tiles_per_second);
    answers.merge(throughput.answers);
  };
  way("CPU only", {cores}, "fcfs");
  way("device only", {cores, {device}, false}, "pats");
  way("both, FCFS", {cores, {device}}, "fcfs");
  way("both, PATS", {cores, {device}}, "pats");
  fmt::print("  {}\n", answers.size() == 1 ? "the same features in every tile" : "THE FEATURES DIFFER");
  return answers.size() == 1;
}

bool Check(const DeviceInfo& info, int side) {
  fmt::print("\n{}\n", Describe(info));
  const auto device = std::make_shared<Device>(info, info.open());
  const Trial trial = TryDevice(*device, side);
  fmt::print("{}", Describe(trial, side));

  const Rgb tile = DrawTissue({side, side}).image;
  bool is_sound = trial.disagreements.empty();
  for (const char* pipeline : {"classic", "cells"}) is_sound &= AgreesInFourWays(pipeline, tile, device);
  return is_sound;
}

}  // namespace
}  // namespace slidemill

int main(int argc, char** argv) try {
  using namespace slidemill;
  const Inventory inventory = TakeInventory({"cuda", "opencl"});
  const std::vector<DeviceInfo> chosen = ChooseDevices(inventory, {argv + 1, argv + std::min(argc, 2)});
  if (chosen.empty()) {
    fmt::print("Found no GPU.\n");
    for (const DeviceInfo& device : inventory.devices) fmt::print("{}\n", Describe(device));
    for (const std::string& lack : inventory.lacks) fmt::print("{}\n", lack);
    return 2;
  }
  const double side = std::clamp(ParseNumber(argc > 2 ? argv[2] : "").value_or(4096), 128.0, 8192.0);
  std::set<std::string> names;  // one card of each kind
  bool is_sound = true;
  for (const DeviceInfo& info : chosen)
    is_sound &= !names.insert(info.name).second || Check(info, static_cast<int>(side));
  return is_sound ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
