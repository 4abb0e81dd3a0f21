// The manager's own loop, with its mailbox, against ranks that are threads. It is there for
// ThreadSanitizer.
#include "manager/supervise.h"

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "worker/resource_manager/profile.h"
#include "worker/resource_manager/resource_manager.h"

namespace slidemill::test {
namespace {

using testing::HasSubstr;

constexpr int kRanks = 3;
constexpr int kSlides = 4;
constexpr int kTiles = 40;
constexpr int kThreads = 2;

struct Wires {
  std::mutex mutex;
  std::array<std::deque<Communicator::Packet>, kRanks> inboxes;
};

class ThreadCommunicator final : public Communicator {
 public:
  ThreadCommunicator(Wires& wires, int rank) : wires_(wires), rank_(rank) {}

  int rank() const override { return rank_; }
  int ranks() const override { return kRanks; }
  void Send(int rank, std::string bytes) override {
    const std::lock_guard lock(wires_.mutex);
    wires_.inboxes[rank].push_back({rank_, std::move(bytes)});
  }
  std::optional<Packet> Poll() override {
    const std::lock_guard lock(wires_.mutex);
    std::deque<Packet>& inbox = wires_.inboxes[rank_];
    if (inbox.empty()) return std::nullopt;
    Packet packet = std::move(inbox.front());
    inbox.pop_front();
    return packet;
  }
  std::vector<std::string> GatherOnNode(const std::string& bytes) override { return {bytes}; }
  void Abort(int exit_code) override { ADD_FAILURE() << "aborted with " << exit_code; }

 private:
  Wires& wires_;
  int rank_;
};

Outcome::Result ResultOf(const Task& task) {
  if (task.pass == 2) return SlideRow{Status::kOk, 1};
  if (task.pass == 1) return Completed{};
  std::vector<int> tiles(kTiles);
  std::iota(tiles.begin(), tiles.end(), 0);
  return Planned{{{}, {tiles}}};
}

// As a real worker does, it reports from the resource manager's threads while its own listens for orders.
void AnswerEveryTask(Mailbox& mailbox, const Pipeline& pipeline) {
  ResourceManager cores({kThreads},
                        MakeScheduler("pats", kThreads, GuessCosts(MakePlan(pipeline, NominalScale(pipeline)), {})));
  mailbox.Send(Hello{.window = kThreads});
  while (true) {
    const std::optional<Order> order = mailbox.NextOrder(0.02);
    if (!order) {
      mailbox.Send(Heartbeat{cores.timings()});
    } else if (const auto* task = std::get_if<Task>(&*order)) {
      cores.RunHostTask(0, "task", [&mailbox, task = *task] { mailbox.Send(Outcome{task.lease, ResultOf(task)}); });
    } else if (std::holds_alternative<Shutdown>(*order)) {
      return mailbox.Send(Heartbeat{.is_last = true});
    }
  }
}

struct Witness final : Observer {
  std::string StopReason() override { return ""; }
  void OnProgress(const Progress& /*progress*/) override {}
  void OnSlideEnded(int /*slide*/, const SlideRow& row) override { slides_ok += row.status == Status::kOk ? 1 : 0; }
  void OnTrace(int /*worker*/, const std::vector<TraceSpan>& /*spans*/) override {}
  void Save(Moment /*moment*/, const TaskGraph& graph, const Manager& manager) override {
    progress = graph.progress();
    incidents = manager.incidents();
  }

  int slides_ok = 0;
  Progress progress;
  std::vector<Incident> incidents;
};

// The last rank's first report is `greeting`, and it sends no other.
JobEnd SuperviseWith(const Report& greeting, Witness& witness) {
  const Pipeline pipeline = LoadPipeline(FindPipeline("basic")).sets[0];
  Cohort cohort;
  for (int slide = 0; slide < kSlides; ++slide) cohort.slides.push_back({std::to_string(slide)});
  CrashCounts crashes;

  Wires wires;
  std::deque<Mailbox> mailboxes;
  for (int rank = 0; rank < kRanks; ++rank) mailboxes.emplace_back(std::make_unique<ThreadCommunicator>(wires, rank));
  mailboxes.back().Send(greeting);
  std::vector<std::jthread> workers;
  for (int rank = 0; rank + 1 < kRanks; ++rank) {
    workers.emplace_back([&, rank] { AnswerEveryTask(mailboxes[rank], pipeline); });
  }
  return Supervise(mailboxes[0], {.worker_timeout = 1}, cohort, {{}, {2, true}, {}}, crashes, witness);
}

TEST(Supervise, GivesTheTaskOfASilentRankToOthers) {
  Witness witness;
  EXPECT_FALSE(SuperviseWith(Hello{.window = 1}, witness).all_ranks_left);
  EXPECT_EQ(witness.slides_ok, kSlides);
  EXPECT_EQ(witness.progress.computed, kSlides * kTiles);
  EXPECT_THAT(witness.incidents,
              testing::Contains(testing::Field(&Incident::what, HasSubstr("its 1 task(s) go to other"))));
}

TEST(Supervise, DoesNotWaitForARankThatCannotStart) {
  Witness witness;
  const JobEnd end = SuperviseWith(CannotStart{"no model"}, witness);
  EXPECT_EQ(end.stop_reason, "");
  EXPECT_TRUE(end.all_ranks_left);
  EXPECT_THAT(witness.incidents,
              testing::Contains(testing::Field(&Incident::what, HasSubstr("cannot start: no model"))));
}

}  // namespace
}  // namespace slidemill::test
