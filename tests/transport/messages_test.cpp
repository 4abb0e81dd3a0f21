#include "transport/messages.h"

#include <gtest/gtest.h>

#include <thread>

#include "transport/post.h"

namespace slidemill {
namespace {

TEST(Messages, SurviveTheWire) {
  const auto task =
      std::get<Task>(DecodeOrder(Encode(Task{7, TaskKind::kStage, {"id", "p", "/f", 0.25}, 12, 1, "why"})));
  EXPECT_EQ(std::tie(task.lease, task.slide.file, task.slide.mpp, task.index, task.stage, task.failure),
            std::tuple(7U, "/f", 0.25, 12, 1, "why"));
  const auto outcome = std::get<Outcome>(DecodeReport(Encode(Outcome{9, Surveyed{{3, 5}, 2}})));
  EXPECT_EQ(std::get<Surveyed>(outcome.result).tiles, (std::vector{3, 5}));
  EXPECT_TRUE(std::holds_alternative<Dismissal>(DecodeOrder(Encode(Dismissal{}))));
}

TEST(Post, WithoutANetworkCarriesMessagesBetweenThreadsInOrder) {
  Post post(nullptr);
  EXPECT_FALSE(post.NextReport(0));
  const std::jthread worker([&] {
    for (int i = 0; i < 100; ++i) {
      post.Send(Outcome{std::get<Task>(post.NextOrder(60).value_or(Task{})).lease, Completed{}});
    }
  });
  for (uint64_t lease = 1; lease <= 100; ++lease) post.Send(0, Task{lease});
  for (uint64_t lease = 1; lease <= 100; ++lease) {
    EXPECT_EQ(std::get<Outcome>(post.NextReport(60).value_or(Post::Letter{}).report).lease, lease);
  }
}

}  // namespace
}  // namespace slidemill
