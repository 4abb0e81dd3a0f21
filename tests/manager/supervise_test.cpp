// The manager's own loop, with its post and its files, against ranks that are threads. It is there for ThreadSanitizer.
#include "manager/supervise.h"

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "core/log.h"
#include "manager/claim.h"
#include "tests/support/scratch_folder.h"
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
  std::array<std::deque<Network::Packet>, kRanks> inboxes;
};

class ThreadNetwork final : public Network {
 public:
  ThreadNetwork(Wires& wires, int rank) : wires_(wires), rank_(rank) {}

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
  if (task.kind == TaskKind::kFinish) return SlideRow{Status::kOk, 1};
  if (task.kind != TaskKind::kSurvey) return Completed{};
  std::vector<int> tiles(kTiles);
  std::iota(tiles.begin(), tiles.end(), 0);
  return Surveyed{tiles};
}

// As a real worker does, it reports from the resource manager's threads while its own listens for orders.
void AnswerEveryTask(Post& post, const Pipeline& pipeline) {
  ResourceManager cores({kThreads},
                        MakeScheduler("pats", kThreads, GuessCosts(MakePlan(pipeline, NominalScale(pipeline)), {})));
  post.Send(Hello{.window = kThreads});
  while (true) {
    const std::optional<Order> order = post.NextOrder(0.02);
    if (!order) {
      post.Send(Heartbeat{cores.timings()});
    } else if (const auto* task = std::get_if<Task>(&*order)) {
      cores.RunChore(0, "task", [&post, task = *task] { post.Send(Outcome{task.lease, ResultOf(task)}); });
    } else if (std::holds_alternative<Dismissal>(*order)) {
      return post.Send(Heartbeat{.is_last = true});
    }
  }
}

// The last rank's first report is `greeting`, and it sends no other.
JobEnd SuperviseWith(const Report& greeting, const Path& out) {
  log::SetThreshold(log::Level::kError);
  Commission commission{{.out = out, .outputs = {Output::kTable}, .worker_timeout = 1},
                        LoadPipeline(FindPipeline("basic"))};
  for (int slide = 0; slide < kSlides; ++slide) commission.cohort.slides.push_back({std::to_string(slide)});
  commission.cohort.cells.resize(kSlides);
  const Claim claim({out}, {commission.cohort});
  commission.job.token = claim.token();

  Wires wires;
  std::deque<Post> posts;
  for (int rank = 0; rank < kRanks; ++rank) posts.emplace_back(std::make_unique<ThreadNetwork>(wires, rank));
  posts.back().Send(greeting);
  std::vector<std::jthread> workers;
  for (int rank = 0; rank + 1 < kRanks; ++rank) {
    workers.emplace_back([&, rank] { AnswerEveryTask(posts[rank], commission.pipeline); });
  }
  return Supervise(posts[0], commission, [](const Progress& /*progress*/, double /*seconds*/) {});
}

TEST(Supervise, GivesTheTaskOfASilentRankToOthers) {
  const ScratchFolder out;
  const JobEnd end = SuperviseWith(Hello{.window = 1}, out.path);
  EXPECT_EQ(end.status.slides, (std::map<std::string, int>{{"ok", kSlides}}));
  EXPECT_EQ(end.status.progress.computed, kSlides * kTiles);
  EXPECT_FALSE(end.all_ranks_left);
  EXPECT_THAT(ReadIfPresent(JobFolder{out.path}.RunRecord()).value_or(""), HasSubstr("its 1 task(s) go to other"));
}

TEST(Supervise, DoesNotWaitForARankThatCannotStart) {
  const ScratchFolder out;
  const JobEnd end = SuperviseWith(CannotStart{"no model"}, out.path);
  EXPECT_EQ(end.status.state, "done");
  EXPECT_TRUE(end.all_ranks_left);
  EXPECT_THAT(ReadIfPresent(JobFolder{out.path}.RunRecord()).value_or(""), HasSubstr("cannot start: no model"));
}

}  // namespace
}  // namespace slidemill::test
