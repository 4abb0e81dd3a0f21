#include "transport/messages.h"

#include <gtest/gtest.h>

#include <thread>

#include "transport/mailbox.h"

namespace slidemill {
namespace {

TEST(Messages, SurviveTheWire) {
  const auto task = std::get<Task>(DecodeOrder(Encode(Task{7, {"id", "p", "/f", 0.25}, 3, 12, 1, 8, "why"})));
  EXPECT_EQ(std::tie(task.lease, task.slide.file, task.slide.mpp, task.index, task.stage, task.failure),
            std::tuple(7U, "/f", 0.25, 12, 1, "why"));
  const auto outcome = std::get<Outcome>(DecodeReport(Encode(Outcome{9, Planned{{{}, {{3, 5}, 1}}, 2}})));
  EXPECT_EQ(std::get<Planned>(outcome.result).tasks[1].indices, (std::vector{3, 5}));
  EXPECT_EQ(std::get<Planned>(outcome.result).tasks[1].loose, 1);
  EXPECT_TRUE(std::holds_alternative<Shutdown>(DecodeOrder(Encode(Shutdown{}))));
}

TEST(Mailbox, WithoutANetworkCarriesMessagesBetweenThreadsInOrder) {
  Mailbox mailbox(nullptr);
  EXPECT_FALSE(mailbox.NextReport(0));
  const std::jthread worker([&] {
    for (int i = 0; i < 100; ++i) {
      mailbox.Send(Outcome{std::get<Task>(mailbox.NextOrder(60).value_or(Task{})).lease, Completed{}});
    }
  });
  for (uint64_t lease = 1; lease <= 100; ++lease) mailbox.Send(0, Task{lease});
  for (uint64_t lease = 1; lease <= 100; ++lease) {
    EXPECT_EQ(std::get<Outcome>(mailbox.NextReport(60).value_or(Mailbox::Envelope{}).report).lease, lease);
  }
}

}  // namespace
}  // namespace slidemill
