// All times here are simulated.
#include <gtest/gtest.h>

#include "bench/node_simulation.h"

namespace slidemill::simulation {
namespace {

constexpr ProcessorSet kAny = ~ProcessorSet{0};

// Steps 0, 1 and 2 have speedups of 5, 2 and 10. A byte takes a second to copy.
CostModel ThreeSteps(std::optional<double> pinned_second = {}) {
  return {{{{10, 2}}, {{10, 5}, pinned_second}, {{10, 1}}}, {{1.0}}};
}

std::vector<std::pair<int, int>> ProcessorsAndSteps(Scheduler& scheduler) {
  std::vector<std::pair<int, int>> order;
  while (const auto next = scheduler.Pop(0, true)) order.emplace_back(next->processor, next->task.step);
  return order;
}

std::vector<std::pair<int, int>> OrderUnder(const char* policy, CostModel costs,
                                            const Residence* input_of_last = nullptr) {
  const auto scheduler = MakeScheduler(policy, 1, std::move(costs));
  for (const int step : {0, 1}) scheduler->Push({static_cast<uint64_t>(step), step, 1, kAny});
  scheduler->Push(
      {2, 2, 1, kAny, input_of_last != nullptr ? std::vector{input_of_last} : std::vector<const Residence*>()});
  return ProcessorsAndSteps(*scheduler);
}

using Order = std::vector<std::pair<int, int>>;

TEST(Fcfs, GivesTasksInTheOrderInWhichTheyCame) {
  EXPECT_EQ(OrderUnder("fcfs", ThreeSteps()), (Order{{1, 0}, {1, 1}, {0, 2}}));
}

TEST(Pats, GivesTheHighestSpeedupsToTheAccelerator) {
  EXPECT_EQ(OrderUnder("pats", ThreeSteps()), (Order{{1, 2}, {1, 0}, {0, 1}}));
}

TEST(Pats, ObeysAPinnedSpeedup) { EXPECT_EQ(OrderUnder("pats", ThreeSteps(50)), (Order{{1, 1}, {1, 2}, {0, 0}})); }

TEST(Pats, PrefersWhatNeedsNoCopy) {
  const Residence on_host{2, Only(kCores)};  // which brings a speedup of 10 down to 10 / 3
  EXPECT_EQ(OrderUnder("pats", ThreeSteps(), &on_host), (Order{{1, 0}, {1, 2}, {0, 1}}));
  const Residence on_device{2, Only(1)};
  EXPECT_EQ(OrderUnder("pats", ThreeSteps(), &on_device), (Order{{1, 2}, {1, 0}, {0, 1}}));
}

TEST(Pats, KeepsACoreFromWhatABusyAcceleratorWouldFinishSooner) {
  const auto order_at = [](double speedup) {
    const auto scheduler = MakePatsScheduler(1, {{{{10, 10 / speedup}}}, {{1.0}}});
    for (uint64_t tile = 0; tile < 4; ++tile) scheduler->Push({tile, 0, 1, kAny});
    return ProcessorsAndSteps(*scheduler);
  };
  EXPECT_EQ(order_at(100), (Order{{1, 0}, {1, 0}}));
  EXPECT_EQ(order_at(3), (Order{{1, 0}, {1, 0}, {0, 0}, {0, 0}}));
}

TEST(Scheduler, FillsAnAcceleratorThatComputesSeveralTasksAtOnce) {
  const auto scheduler = MakePatsScheduler(1, {{{{10, 1}}}, {{1.0, 4}}});
  for (uint64_t tile = 0; tile < 9; ++tile) scheduler->Push({tile, 0, 1, Only(1)});
  EXPECT_EQ(ProcessorsAndSteps(*scheduler), Order(5, {1, 0}));
}

TEST(Scheduler, TheCoresStandInForARetiredAccelerator) {
  const auto scheduler = MakePatsScheduler(1, ThreeSteps());
  scheduler->Push({0, 2, 1, Only(1)});
  scheduler->Retire(1);
  EXPECT_EQ(ProcessorsAndSteps(*scheduler), (Order{{0, 2}}));
}

TEST(Simulation, ReproducesTheKnownFigures) {
  EXPECT_NEAR(BestSplit({}), 3.96, 0.005);
  EXPECT_NEAR(UnderFcfs({}), 3.09, 0.03);
}

TEST(Simulation, PatsComesCloseToTheBestSplit) {
  EXPECT_GE(TilesPerSecond({}), 1.2 * UnderFcfs({}));
  EXPECT_GE(TilesPerSecond({}), 0.95 * BestSplit({}));
}

TEST(Simulation, PatsLearnsAndIsNeverBehind) {
  for (const int gpus : {1, 2, 3, 4}) {
    for (const double copy_seconds : {0.0, 0.01, 0.05}) {
      const Node node{.gpus = gpus, .tiles = 600, .copy_seconds = copy_seconds, .noise = 0.3};
      const double learning = TilesPerSecond(WithWrongEstimates(node));
      EXPECT_GE(learning, 0.95 * TilesPerSecond(node)) << gpus << " GPUs, " << copy_seconds;
      EXPECT_GE(learning, 0.98 * UnderFcfs(node)) << gpus << " GPUs, " << copy_seconds;
    }
  }
}

// Against the cores alone, with the same window.
TEST(Simulation, ASlowAcceleratorDoesNotHoldUpTheEnd) {
  for (const int tiles : {1, 15, 40, 300}) {
    for (const double slowness : {2.0, 20.0, 500.0}) {
      EXPECT_GE(
          TilesPerSecond(WithSlowGpu({.tiles = tiles}, slowness)),
          0.98 * TilesPerSecond({.gpus = 0, .tiles = tiles, .window = Node().cores + Scheduler::kTilesPerAccelerator}))
          << tiles << " tiles, " << slowness;
    }
  }
}

// A trial of the network on a core can outlast a GPU's work on a whole slide.
TEST(CostModel, ASlowTrialWaitsForItsWorthInRuns) {
  CostModel costs({{.seconds = {100, 1}}}, {{}});
  const auto run_on_gpu = [&](int times) {
    for (int i = 0; i < times; ++i) {
      costs.Begin(0, 1);
      costs.Learn(0, 1, 1);
    }
  };
  run_on_gpu(99);
  EXPECT_FALSE(costs.IsDueForTrial(0, kCores));
  run_on_gpu(1);
  int trials = 0;
  for (; costs.IsDueForTrial(0, kCores) && trials < 16; ++trials) costs.Begin(0, kCores);
  EXPECT_EQ(trials, 3);  // half the bits of the 100 runs
  costs.Learn(0, kCores, 100);
  run_on_gpu(1000);
  EXPECT_FALSE(costs.IsDueForTrial(0, kCores));
}

}  // namespace
}  // namespace slidemill::simulation
