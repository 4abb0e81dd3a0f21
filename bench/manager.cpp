// The real manager's processor time per tile, with a worker that does nothing: in-process, or under
// `mpirun -n 2` over MPI.
#include "manager/manager.h"

#include <fmt/core.h>

#include <ctime>
#include <thread>

#include "bench/idle_cohort.h"
#include "core/clock.h"
#include "transport/post.h"

namespace slidemill {
namespace {

constexpr int kTiles = 50'000;
constexpr int kWindow = 16;

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

void DoNothing(Post& post, const IdleCohort& cohort) {
  post.Send(Hello{.window = kWindow});
  while (const std::optional<Order> order = post.NextOrder(60)) {
    if (!std::holds_alternative<Task>(*order)) return;
    post.Send(cohort.Answer(std::get<Task>(*order)));
  }
}

void Manage(Post& post, const IdleCohort& cohort) {
  DeathLedger deaths(std::filesystem::temp_directory_path() / ("slidemill-bench-" + UniqueName()));
  TaskGraph graph(cohort, {Output::kTable, Output::kGeoJson}, deaths, {});
  Manager manager(graph, kStagesPerTile, post.ranks(), 30, Now(),
                  [&](int worker, Order order) { post.Send(worker, std::move(order)); });
  const double start = ThreadSeconds();
  while (!graph.IsDone()) {
    if (const auto letter = post.NextReport(1)) manager.Handle(letter->worker, letter->report, Now());
  }
  fmt::print("{:.1f} us of the manager's time per tile, {}\n", 1e6 * (ThreadSeconds() - start) / kTiles,
             post.ranks() > 1 ? "over MPI" : "in-process");
  for (int worker = 0; worker < post.ranks(); ++worker) post.Send(worker, Dismissal{});
  deaths.Tidy();
}

}  // namespace
}  // namespace slidemill

int main() try {
  using namespace slidemill;
  Post post(JoinMpi());
  const IdleCohort cohort(kTiles);
  std::jthread worker;
  if (post.ranks() == 1 || post.rank() > 0) worker = std::jthread([&] { DoNothing(post, cohort); });
  if (post.rank() == 0) Manage(post, cohort);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
