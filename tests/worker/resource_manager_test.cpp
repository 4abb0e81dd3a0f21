#include "worker/resource_manager/resource_manager.h"

#include <gmock/gmock.h>

#include <future>
#include <latch>
#include <random>

#include "core/error.h"
#include "pipeline/built_in.h"
#include "worker/resource_manager/profile.h"

namespace slidemill {
namespace {

constexpr Size kSize{200, 150};

// Dark discs on pink.
Rgb DrawTile(int seed) {
  std::mt19937 random(seed);
  Rgb image(kSize);
  image.Fill(Rect::Of(kSize), {230, 170, 200});
  for (int disc = 0; disc < 30; ++disc) {
    const Point centre{10 + static_cast<int>(random() % 180), 10 + static_cast<int>(random() % 130)};
    for (int i = 0; i < 15 * 15; ++i) {
      const Point offset{i % 15 - 7, i / 15 - 7};
      if (offset.x * offset.x + offset.y * offset.y <= 40) {
        image.Set(centre.x + offset.x, centre.y + offset.y, {static_cast<uint8_t>(60 + i % 7), 40, 120});
      }
    }
  }
  return image;
}

std::vector<double> AllFeatures(const Plan& plan, const std::vector<Value>& values) {
  std::vector<double> cells;
  for (const int step : plan.features) {
    std::ranges::copy(std::get<Features>(values[step]).cells, std::back_inserter(cells));
  }
  return cells;
}

class ResourceManagerTest : public testing::Test {
 protected:
  TileWork WorkOn(int seed, std::function<void(const std::vector<Value>&)> record) const {
    return {plan, frame, [seed] { return DrawTile(seed); }, std::move(record)};
  }

  static std::future<std::exception_ptr> Start(ResourceManager& cores, uint64_t key, int stage) {
    auto ended = std::make_shared<std::promise<std::exception_ptr>>();
    auto future = ended->get_future();
    cores.RunStage(key, stage, [ended](const std::exception_ptr& error) { ended->set_value(error); });
    return future;
  }

  std::vector<double> OneStepAtATime(int seed) const {
    return AllFeatures(*plan, ComputeEveryStep(*plan, frame, DrawTile(seed)));
  }

  std::shared_ptr<Plan> plan = std::make_shared<Plan>(
      MakePlan(LoadPipeline({"classic", std::string(FindBuiltInPipeline("classic").text)}).sets[0], {kSize, 1, 0.5}));
  TissueMask tissue = TissueMask::Everywhere(kSize);
  Frame frame = plan->FrameAround(Rect::Of(kSize), tissue);
};

TEST_F(ResourceManagerTest, ManyTilesOnManyProcessorsGiveWhatOneStepAtATimeGives) {
  Accelerators accelerators;  // each OpenCL device twice, so that values also move from one to another
  for (const DeviceInfo& info : FindOpenClDevices().devices) {
    for (int twin = 0; twin < 2 && info.obstacle.empty(); ++twin)
      accelerators.push_back(std::make_shared<Device>(info, info.open()));
  }
  constexpr int kTiles = 24;
  std::vector<std::vector<double>> results(kTiles);
  std::latch remaining(kTiles);
  ResourceManager cores({4, accelerators}, MakeFcfsScheduler(4, GuessCosts(*plan, accelerators)));
  for (int tile = 0; tile < kTiles; ++tile) {
    cores.Admit(tile, WorkOn(tile, [&, tile](const std::vector<Value>& values) {
                  results[tile] = AllFeatures(*plan, values);
                }));
    cores.RunStage(tile, 0, [&, tile](const std::exception_ptr& /*error*/) {
      cores.RunStage(tile, 1, [&](const std::exception_ptr& /*error*/) { remaining.count_down(); });
    });
  }
  remaining.wait();
  for (int tile = 0; tile < kTiles; ++tile) {
    EXPECT_GT(results[tile].size(), 500U);
    EXPECT_THAT(results[tile], testing::Pointwise(testing::NanSensitiveDoubleEq(), OneStepAtATime(tile)));
  }
  for (int step = 0; step <= std::ssize(plan->steps); ++step)
    EXPECT_EQ(cores.timings().at(step).Total().calls, kTiles) << step;
}

TEST_F(ResourceManagerTest, AStageWaitsUntilItIsGivenAndOnlyResultsOutliveTheirLastUse) {
  std::vector<int> alive;
  ResourceManager cores({2}, MakePatsScheduler(2, GuessCosts(*plan, {})));
  cores.Admit(1, WorkOn(1, [&](const std::vector<Value>& values) {
                for (int step = 0; step < std::ssize(values); ++step) {
                  if (!std::holds_alternative<std::monostate>(values[step])) alive.push_back(step);
                }
              }));
  EXPECT_FALSE(Start(cores, 1, 0).get());
  for (const auto& [step, timing] : cores.timings()) EXPECT_EQ(plan->steps[step].stage, 0);
  EXPECT_FALSE(Start(cores, 1, 1).get());
  std::vector<int> results = plan->features;
  results.push_back(plan->objects);
  EXPECT_THAT(alive, testing::UnorderedElementsAreArray(results));
}

TEST_F(ResourceManagerTest, AnErrorEndsItsOwnTileAlone) {
  std::atomic<int> recorded = 0;
  ResourceManager cores({2}, MakePatsScheduler(2, GuessCosts(*plan, {})));
  TileWork unreadable = WorkOn(1, [&](const auto& /*values*/) { recorded += 100; });
  unreadable.read = []() -> Rgb { throw SlideError("unreadable"); };
  cores.Admit(1, std::move(unreadable));
  cores.Admit(2, WorkOn(2, [&](const auto& /*values*/) { ++recorded; }));
  auto first = Start(cores, 1, 0);
  EXPECT_FALSE(Start(cores, 2, 0).get());
  EXPECT_FALSE(Start(cores, 2, 1).get());
  EXPECT_TRUE(first.get());
  EXPECT_EQ(recorded, 1);
  EXPECT_EQ(cores.timings().at(1).Total().calls, 1) << "nothing runs on a tile that could not be read";
}

TEST_F(ResourceManagerTest, ABranchTakesOverWhatIsDone) {
  std::vector<double> features;
  ResourceManager cores({2}, MakePatsScheduler(2, GuessCosts(*plan, {})));
  TileWork first = WorkOn(1, [](const auto& /*values*/) {});
  first.next = [&](const std::exception_ptr& /*error*/) {
    TileWork branch = WorkOn(2, [&](const auto& values) { features = AllFeatures(*plan, values); });
    branch.done[0] = DrawTile(3);
    return branch;
  };
  cores.Admit(1, std::move(first));
  EXPECT_FALSE(Start(cores, 1, 0).get());
  EXPECT_FALSE(Start(cores, 1, 1).get());
  EXPECT_EQ(features, OneStepAtATime(3));
}

TEST_F(ResourceManagerTest, AChoresTimeIsBookedBeforeAnyoneHearsOfItsEnd) {
  std::promise<size_t> booked;
  ResourceManager cores({1}, MakePatsScheduler(1, GuessCosts(*plan, {})));
  std::future<size_t> heard = booked.get_future();
  cores.RunHostTask(
      -1, "last", [] {}, [&] { booked.set_value(cores.timings().count(-1)); });
  EXPECT_EQ(heard.get(), 1);
}

TEST_F(ResourceManagerTest, ChoresRunOnAllCoresAtOnce) {
  std::latch everyone(4);
  ResourceManager cores({3}, MakePatsScheduler(3, GuessCosts(*plan, {})));
  std::atomic<int> started = 0;
  for (int core = 0; core < 3; ++core) {
    cores.RunHostTask(-1, "meet", [&] {
      ++started;
      everyone.arrive_and_wait();
    });
  }
  everyone.arrive_and_wait();
  EXPECT_EQ(started, 3);
}

}  // namespace
}  // namespace slidemill
