// The real manager, with workers that the test plays.
#include "manager/manager.h"

#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double kTimeout = 30;
constexpr int kTiles = 3;

enum TestPass : uint8_t { kSurvey, kStage, kMiddle, kAssemble, kFinish };
const std::vector<PassShape> kTestPasses{{}, {.stages = 2, .is_of_tiles = true}, {}, {}, {}};

Cohort CohortOf(const std::string& letters) {
  Cohort cohort;
  for (const char letter : letters) cohort.slides.push_back({{letter}});
  return cohort;
}

// Two stages to a tile, one output, and a window of one.
struct Rig {
  Rig(const std::string& slides, int workers, CrashCounts earlier = {})
      : cohort(CohortOf(slides)),
        crashes(std::move(earlier)),
        graph(cohort, kTestPasses, crashes, {.before_last_try = [this] { history.emplace_back("(saved)"); }}),
        manager(graph, workers, kTimeout, now, [this](int worker, const Order& order) {
          if (const auto* task = std::get_if<Task>(&order)) held.emplace(worker, *task);
        }) {
    for (int worker = 0; worker < workers; ++worker) manager.Handle(worker, Hello{.window = 1}, now);
  }

  static std::string NameOf(const Task& task) {
    if (task.pass == kStage) return fmt::format("{}{}.{}", task.slide.id, task.index, task.stage);
    return task.slide.id + std::array{" survey", "", " middle", " assemble", " finish"}[task.pass];
  }

  static Outcome::Result Usual(const Task& task) {
    if (task.pass == kSurvey) return Planned{{{}, {{0, 1, 2}}, {}, {{0}}}};
    if (task.pass == kFinish) {
      return SlideRow{.status = task.failure.empty() ? Status::kOk : Status::kFailed, .message = task.failure};
    }
    return Completed{};
  }

  void Answer(int worker, const std::optional<Outcome::Result>& result = {}) {
    const Task task = held.extract(worker).mapped();
    history.push_back(NameOf(task));
    manager.Handle(worker, Outcome{task.lease, result.value_or(Usual(task))}, now);
  }

  // Goes on until only silent workers hold tasks. A worker falls silent on the task named `poison`.
  void Work(const std::string& poison = "") {
    for (auto next = held.begin(); next != held.end();) {
      if (NameOf(next->second) == poison) silent.insert(next->first);
      if (silent.contains(next->first)) {
        ++next;
      } else {
        Answer(next->first);
        next = held.begin();
      }
    }
  }

  void Wait(double seconds) {
    for (const double end = now + seconds; now < end; manager.CheckDeadlines(now += 1)) {
      for (int worker = 0; worker < std::ssize(manager.workers()); ++worker) {
        if (!silent.contains(worker)) manager.Handle(worker, Heartbeat{}, now);
      }
    }
  }

  double now = 0;
  std::map<int, Task> held;
  std::set<int> silent;
  std::vector<std::string> history;
  Cohort cohort;
  CrashCounts crashes;
  TaskGraph graph;
  Manager manager;
};

TEST(Manager, TakesASlideThroughItsTasksInTheOrderOfTheirDependencies) {
  Rig rig("a", 1);
  rig.Work();
  EXPECT_THAT(rig.history,
              ElementsAre("a survey", "a0.0", "a0.1", "a1.0", "a1.1", "a2.0", "a2.1", "a assemble", "a finish"));
  EXPECT_TRUE(rig.graph.IsDone());
  EXPECT_EQ(rig.graph.progress().computed, kTiles);
}

TEST(Manager, BeginsAPassOnlyWhenAllOfTheOneBeforeHasEndedAndStepsOverAnEmptyOne) {
  Rig rig("a", 2);
  rig.Answer(0, Planned{{{}, {}, {{7, 4}}, {{0}}}, 5});
  EXPECT_EQ(std::pair(rig.held.at(1).index, rig.held.at(0).index), std::pair(7, 4));
  EXPECT_EQ(rig.held.at(0).slots, 2);
  rig.Answer(0);
  EXPECT_EQ(rig.held.size(), 1U);
  rig.Work();
  EXPECT_THAT(rig.history, ElementsAre("a survey", "a middle", "a middle", "a assemble", "a finish"));
  EXPECT_EQ(std::pair(rig.graph.progress().resumed, rig.graph.progress().computed), std::pair(5L, 0L));
}

TEST(Manager, AFailureInAnyPassLeadsStraightToTheLast) {
  Rig rig("a", 1);
  rig.Answer(0, Planned{{{}, {}, {{0, 1}}, {{0}}}});
  rig.Answer(0, Failure{"no such column"});
  rig.Work();
  EXPECT_THAT(rig.history, ElementsAre("a survey", "a middle", "a finish"));
  EXPECT_EQ(rig.graph.rows()[0].message, "no such column");
}

TEST(Manager, GivesTilesToWhoeverAsksAndLaterStagesToTheHolder) {
  Rig rig("a", 2);
  rig.Answer(0);
  ASSERT_EQ(Rig::NameOf(rig.held.at(1)), "a0.0");
  for (int i = 0; i < 4; ++i) rig.Answer(0);
  EXPECT_FALSE(rig.held.contains(0)) << "assembly waits for the slow worker's tile";
  rig.Answer(1);
  EXPECT_EQ(Rig::NameOf(rig.held.at(1)), "a0.1");
}

TEST(Manager, GivesEachWorkerNeighbouringTiles) {
  Rig rig("a", 2);
  rig.Answer(0, Planned{{{}, {{0, 1, 2, 3, 4, 5, 6, 7}}, {}, {{0}}}});
  std::array<std::vector<int>, 2> tiles;
  for (int turn = 0; turn < 8; ++turn) {
    const int worker = 1 - turn % 2;
    tiles[worker].push_back(rig.held.at(worker).index);
    for (int stage = 0; stage < 2; ++stage) rig.Answer(worker);
  }
  EXPECT_THAT(tiles, ElementsAre(ElementsAre(4, 5, 6, 7), ElementsAre(0, 1, 2, 3)));
}

TEST(Manager, HandsOutLooseTilesLastAndInTheirOrder) {
  Rig rig("a", 2);
  rig.Answer(0, Planned{{{}, {{0, 1, 3, 4, 5, 2, 7, 6}, 4}, {}, {{0}}}});
  std::vector<int> tiles;
  for (int turn = 0; turn < 8; ++turn) {
    const int worker = 1 - turn % 2;
    tiles.push_back(rig.held.at(worker).index);
    for (int stage = 0; stage < 2; ++stage) rig.Answer(worker);
  }
  EXPECT_THAT(tiles, ElementsAre(0, 3, 1, 4, 5, 2, 7, 6));
}

TEST(Manager, KeepsAWorkerOnItsSlideWhileAnEarlierOneHasTilesToo) {
  Rig rig("ab", 2);
  for (const int worker : {1, 0}) rig.Answer(worker, Planned{{{}, {{0, 1, 2, 3}}, {}, {{0}}}});
  for (int stage = 0; stage < 8; ++stage) {
    ASSERT_EQ(rig.held.at(0).slide.id + rig.held.at(1).slide.id, "ab");
    for (const int worker : {1, 0}) rig.Answer(worker);
  }
}

TEST(Manager, OpensSlidesLazilyAndLeavesNoWorkerWaitingAtTheEndOfOne) {
  Rig rig("abcdefghijkl", 2);
  for (int turn = 0; rig.graph.progress().slides_surveyed < 12; ++turn) {
    ASSERT_EQ(rig.held.size(), 2U);
    ASSERT_LE(rig.graph.progress().slides_surveyed - rig.graph.progress().slides_ended, 3);
    rig.Answer(turn % 2);
  }
}

TEST(Manager, AFailedTileFailsItsSlideAndNoOther) {
  Rig rig("ab", 1);
  rig.Answer(0);
  rig.Answer(0, Failure{"bad tile"});
  rig.Work();
  EXPECT_EQ(rig.history[2], "a finish");
  EXPECT_EQ(rig.graph.rows()[0].message, "bad tile");
  EXPECT_EQ(rig.graph.rows()[1].status, Status::kOk);
  EXPECT_EQ(rig.graph.progress().TilesLeft(), 0);
}

TEST(Manager, AFullDiskStopsTheJobAndFailsNoSlide) {
  Rig rig("ab", 1);
  rig.Answer(0, Failure{"no space", true});
  EXPECT_EQ(rig.manager.stop_reason(), "no space");
  EXPECT_TRUE(rig.held.empty());
  EXPECT_EQ(rig.graph.rows()[0].status, Status::kPending);
  EXPECT_EQ(rig.crashes.Count("a"), 0);
}

TEST(Manager, ASilentWorkersTileStartsAgainElsewhereAndItsLateReportDoesNoHarm) {
  Rig rig("a", 2);
  rig.Work("a0.1");
  rig.Wait(kTimeout - 2);
  EXPECT_EQ(rig.held.size(), 1U);
  rig.Wait(4);
  EXPECT_EQ(Rig::NameOf(rig.held.at(0)), "a0.0");
  rig.silent.clear();
  rig.Answer(1);
  rig.Work();
  EXPECT_EQ(rig.graph.progress().computed, kTiles);
  EXPECT_EQ(std::ranges::count(rig.history, "a assemble"), 1);
  ASSERT_EQ(rig.manager.incidents().size(), 2U);
  EXPECT_THAT(rig.manager.incidents()[0].what, HasSubstr("is lost"));
}

TEST(Manager, ATaskPastItsDeadlineIsHandedOutAgainThoughItsWorkerIsAlive) {
  Rig rig("a", 2);
  rig.Answer(0);
  for (int i = 0; i < 4; ++i) rig.Answer(0);
  rig.Wait(kTimeout * Manager::kStagePatience + 2);
  EXPECT_EQ(Rig::NameOf(rig.held.at(0)), "a0.0");
}

TEST(Manager, ASuspendedJobLosesNobody) {
  Rig rig("a", 2);
  rig.manager.CheckDeadlines(1e6);
  EXPECT_TRUE(rig.manager.incidents().empty());
}

TEST(Manager, StopsWhenNoWorkerIsLeft) {
  Rig rig("a", 1);
  rig.Work("a survey");
  rig.Wait(kTimeout + 2);
  EXPECT_EQ(rig.manager.stop_reason(), "no worker is left");
}

TEST(Manager, StopsWithTheReasonWhenNoWorkerCanStart) {
  Rig rig("a", 2);
  rig.manager.Handle(0, CannotStart{"no threads"}, 0);
  EXPECT_EQ(rig.manager.stop_reason(), "");
  rig.manager.Handle(1, CannotStart{"no model"}, 0);
  EXPECT_EQ(rig.manager.stop_reason(), "no worker could start: no model");
}

TEST(Manager, ASlideFailsAtItsFifthDeathInOneRun) {
  Rig rig("ab", 7);
  for (int round = 0; round < 8; ++round) {
    rig.Work("a survey");
    rig.Wait(kTimeout + 2);
  }
  EXPECT_EQ(rig.silent.size(), 5U);
  EXPECT_THAT(rig.graph.rows()[0].message, HasSubstr("5 times in a row"));
  EXPECT_EQ(rig.graph.rows()[1].status, Status::kOk);
  EXPECT_TRUE(rig.graph.IsDone());
}

TEST(Manager, DeathsCountAcrossRunsAndALaterRunTriesOnceMoreAfterAllElse) {
  const ScratchFolder folder;
  const auto run_until_killed = [&](const std::string& poison) {
    auto rig = std::make_unique<Rig>("ab", 1, CrashCounts(folder.path / "crashes"));
    rig->Work(poison);
    return rig;
  };
  for (int run = 1; run <= 5; ++run) ASSERT_FALSE(run_until_killed("a0.0")->graph.IsDone()) << run;
  const auto sixth = run_until_killed("a0.0");
  EXPECT_TRUE(sixth->graph.IsDone());
  EXPECT_EQ(sixth->graph.rows()[0].status, Status::kFailed);

  const auto seventh = run_until_killed("a0.0");
  EXPECT_THAT(std::vector(seventh->history.end() - 3, seventh->history.end()),
              ElementsAre("b finish", "(saved)", "a survey"));
  EXPECT_EQ(seventh->graph.rows()[0].status, Status::kFailed);
  EXPECT_EQ(run_until_killed("")->graph.rows()[0].status, Status::kOk);
  EXPECT_EQ(CrashCounts(folder.path / "crashes").Count("a"), 0);
}

TEST(Manager, NeitherAnOrderlyStopNorADeathAfterProgressAddsUp) {
  const ScratchFolder folder;
  for (int run = 0; run < 7; ++run) {
    Rig stopped("a", 1, CrashCounts(folder.path / "stops"));
    stopped.manager.Handle(0, Heartbeat{.stop_reason = "it received SIGUSR1"}, 0);
    Rig("a", 1, CrashCounts(folder.path / "kills")).Work("a1.0");
  }
  EXPECT_EQ(CrashCounts(folder.path / "stops").Count("a"), 0);
  EXPECT_EQ(CrashCounts(folder.path / "kills").Count("a"), 1);
}

}  // namespace
}  // namespace slidemill::test
