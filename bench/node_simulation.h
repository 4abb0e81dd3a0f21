// One node in simulated time: the real scheduler, with tasks that only take time.
#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <random>
#include <string>

#include "scheduler/scheduler.h"

namespace slidemill::simulation {

// A tile's chain of operations in the simulation of PATS's authors, in seconds.
inline constexpr int kSteps = 10;
using Times = std::array<double, kSteps>;
inline constexpr Times kCoreSeconds{0.394, 0.152, 1.748, 0.130, 1.587, 0.356, 1.097, 0.152, 1.723, 0.294};
inline constexpr Times kGpuSeconds{0.0299, 0.0165, 0.3189, 0.0281, 0.2299, 0.0620, 0.0782, 0.0090, 0.0968, 0.0179};

struct Node {
  std::string policy = "pats";
  int cores = 15;
  int gpus = 1;
  int tiles = 3000;
  int window = 0;  // by default, what a worker takes
  Times gpu_seconds = kGpuSeconds;
  Times believed_gpu_seconds = gpu_seconds;
  double copy_seconds = 0;  // for one step's result, either way
  double noise = 0;         // each time is off by up to this share
};

// In tiles per second. With two kinds of processor, the linear programme's solution is to give the GPUs the steps in
// the order of their speedups, until both kinds take equally long.
inline double BestSplit(const Node& node) {
  std::array<int, kSteps> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int step) { return node.gpu_seconds[step] / kCoreSeconds[step]; });
  double on_cores = std::accumulate(kCoreSeconds.begin(), kCoreSeconds.end(), 0.0) / node.cores;
  double on_gpus = 0;
  for (const int step : order) {
    const double saved = kCoreSeconds[step] / node.cores;
    const double added = node.gpu_seconds[step] / node.gpus;
    const double share = std::clamp((on_cores - on_gpus) / (saved + added), 0.0, 1.0);
    on_cores -= share * saved;
    on_gpus += share * added;
  }
  return 1 / on_cores;
}

// A GPU has an upload, a compute and a download stream, as a real one has. A core waits for its own downloads.
class Simulation {
 public:
  explicit Simulation(Node node) : node_(std::move(node)), idle_cores_(node_.cores), streams_(node_.gpus + 1) {
    std::vector<CostModel::Guess> guesses;
    for (int step = 0; step < kSteps; ++step) {
      guesses.push_back({std::vector(node_.gpus + 1, node_.believed_gpu_seconds[step])});
      guesses.back().seconds[kCores] = kCoreSeconds[step];
    }
    scheduler_ =
        MakeScheduler(node_.policy, node_.cores, {guesses, std::vector(node_.gpus, CostModel::Accelerator{1.0})});
  }

  double TilesPerSecond() {
    const int window = node_.window > 0 ? node_.window : node_.cores + Scheduler::kTilesPerAccelerator * node_.gpus;
    while (std::ssize(results_) < std::min(window, node_.tiles)) Admit();
    for (HandOutWork(); !running_.empty(); HandOutWork()) {
      const auto next = running_.extract(running_.begin());
      now_ = next.key();
      Finish(next.mapped().first, next.mapped().second);
    }
    return node_.tiles / now_;
  }

 private:
  // When each is free again.
  struct Streams {
    double upload = 0;
    double compute = 0;
    double download = 0;
  };

  void Admit() {
    results_.emplace_back().bytes = node_.copy_seconds;  // at one byte a second
    results_.back().holders = Only(kCores);
    Push(results_.size() - 1, 0);
  }

  void Push(uint64_t tile, int step) { scheduler_->Push({tile, step, 1, ~ProcessorSet{0}, {&results_[tile]}}); }

  void HandOutWork() {
    while (std::optional<Assignment> assignment = scheduler_->Pop(now_, idle_cores_ > 0)) {
      const auto& [task, processor, expected] = *assignment;
      const double jitter = 1 + node_.noise * (2.0 * static_cast<double>(random_()) / std::minstd_rand::max() - 1);
      const double seconds = jitter * (processor == kCores ? kCoreSeconds : node_.gpu_seconds)[task.step];
      double time = now_;
      const auto use = [&time](double& stream, double span) { time = stream = std::max(time, stream) + span; };
      const int holder = std::countr_zero(results_[task.tile].holders.load());
      if (holder != processor && holder != kCores) use(streams_[holder].download, node_.copy_seconds);
      if (holder != processor && processor != kCores) use(streams_[processor].upload, node_.copy_seconds);
      if (processor == kCores) {
        --idle_cores_;
        time += seconds;
      } else {
        use(streams_[processor].compute, seconds);
      }
      running_.emplace(time, std::pair(*assignment, seconds));
    }
  }

  void Finish(const Assignment& assignment, double seconds) {
    const auto& [task, processor, expected] = assignment;
    scheduler_->Finish(assignment, seconds, now_);
    if (processor == kCores) ++idle_cores_;
    results_[task.tile].holders = Only(processor);
    if (task.step + 1 < kSteps) return Push(task.tile, task.step + 1);
    scheduler_->Forget(task.tile);
    if (std::ssize(results_) < node_.tiles) Admit();
  }

  Node node_;
  std::unique_ptr<Scheduler> scheduler_;
  std::minstd_rand random_;
  double now_ = 0;
  int idle_cores_;
  std::vector<Streams> streams_;
  std::deque<Residence> results_;                                 // each tile's latest
  std::multimap<double, std::pair<Assignment, double>> running_;  // by the time that they end
};

inline double TilesPerSecond(Node node) { return Simulation(std::move(node)).TilesPerSecond(); }

inline double UnderFcfs(Node node) {
  node.policy = "fcfs";
  return TilesPerSecond(node);
}

// The steps that gain most are believed to gain least, and the other way round.
inline Node WithWrongEstimates(Node node) {
  constexpr double kMiddleSpeedup = 9;
  for (int step = 0; step < kSteps; ++step) {
    const double speedup = kCoreSeconds[step] / node.gpu_seconds[step];
    node.believed_gpu_seconds[step] = kCoreSeconds[step] * speedup / (kMiddleSpeedup * kMiddleSpeedup);
  }
  return node;
}

inline Node WithSlowGpu(Node node, double times_a_core) {
  for (int step = 0; step < kSteps; ++step) node.gpu_seconds[step] = times_a_core * kCoreSeconds[step];
  node.believed_gpu_seconds = node.gpu_seconds;
  return node;
}

}  // namespace slidemill::simulation
