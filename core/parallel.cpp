#include "core/parallel.h"

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include "core/geometry.h"

namespace slidemill {
namespace {

thread_local const std::atomic<int>* spare_cores = nullptr;

// A loop looks for spare cores this many times, since they come and go while it runs.
constexpr int kLooks = 4;
constexpr int kRangesPerThread = 4;

void RunOnTeam(int team, int first, int last, int grain, const std::function<void(int, int)>& body) {
  const int step = std::max(grain, CeilDiv(last - first, team * kRangesPerThread));
  const int ranges = CeilDiv(last - first, step);
  std::vector<std::exception_ptr> errors(ranges);
  const std::atomic<int>* outer = std::exchange(spare_cores, nullptr);  // loops do not nest
#pragma omp parallel for num_threads(team) schedule(dynamic)
  for (int range = 0; range < ranges; ++range) {
    try {
      body(first + range * step, std::min(last, first + (range + 1) * step));
    } catch (...) {
      errors[range] = std::current_exception();
    }
  }
  spare_cores = outer;
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace

SpareCores::SpareCores(const std::atomic<int>& idle_cores) { spare_cores = &idle_cores; }
SpareCores::~SpareCores() { spare_cores = nullptr; }

void ParallelFor(int count, int grain, const std::function<void(int, int)>& body) {
  const int stretch = spare_cores == nullptr ? count : std::max(grain, CeilDiv(count, kLooks));
  for (int first = 0; first < count; first += stretch) {
    const int spare = spare_cores == nullptr ? 0 : spare_cores->load(std::memory_order_relaxed);
    const int team = std::min(1 + spare, (count - first) / grain);
    if (team > 1) return RunOnTeam(team, first, count, grain, body);
    body(first, std::min(count, first + stretch));
  }
}

}  // namespace slidemill
