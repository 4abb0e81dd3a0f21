// The real manager's processor time per tile, with a worker that does nothing: in-process, or under
// `mpirun -n 2` over MPI.
#include "manager/manager.h"

#include <fmt/core.h>

#include <ctime>
#include <thread>

#include "bench/idle_cohort.h"
#include "core/clock.h"
#include "transport/launch.h"
#include "transport/mailbox.h"

namespace slidemill {
namespace {

constexpr int kTiles = 50'000;
constexpr int kWindow = 16;

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void DoNothing(Mailbox& mailbox, const IdleCohort& cohort) {
  mailbox.Send(Hello{.window = kWindow});
  while (const std::optional<Order> order = mailbox.NextOrder(60)) {
    if (!std::holds_alternative<Task>(*order)) return;
    mailbox.Send(cohort.Answer(std::get<Task>(*order)));
  }
}

void Manage(Mailbox& mailbox, const IdleCohort& cohort) {
  CrashCounts crashes(std::filesystem::temp_directory_path() / ("slidemill-bench-" + UniqueName()));
  TaskGraph graph(cohort, IdlePasses(), crashes, {});
  Manager manager(graph, mailbox.ranks(), 30, Now(),
                  [&](int worker, const Order& order) { mailbox.Send(worker, order); });
  const double start = ThreadSeconds();
  while (!graph.IsDone()) {
    if (const auto envelope = mailbox.NextReport(1)) manager.Handle(envelope->worker, envelope->report, Now());
  }
  fmt::print("{:.1f} us of the manager's time per tile, {}\n", 1e6 * (ThreadSeconds() - start) / kTiles,
             mailbox.ranks() > 1 ? "over MPI" : "in-process");
  for (int worker = 0; worker < mailbox.ranks(); ++worker) mailbox.Send(worker, Shutdown{});
  crashes.Compact();
}

}  // namespace
}  // namespace slidemill

int main() try {
  using namespace slidemill;
  Mailbox mailbox(JoinMpi());
  const IdleCohort cohort(kTiles, 2);
  std::jthread worker;
  if (mailbox.ranks() == 1 || mailbox.rank() > 0) worker = std::jthread([&] { DoNothing(mailbox, cohort); });
  if (mailbox.rank() == 0) Manage(mailbox, cohort);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
