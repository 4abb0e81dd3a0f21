// Loops that spread over the cores that would otherwise idle.
#pragma once

#include <atomic>
#include <functional>

namespace slidemill {

// While it lives, the loops of the thread that made it may use as many more cores as `idle_cores` then says.
class SpareCores {
 public:
  explicit SpareCores(const std::atomic<int>& idle_cores);
  SpareCores(const SpareCores&) = delete;
  SpareCores& operator=(const SpareCores&) = delete;
  ~SpareCores();
};

// Calls body(begin, end) on ranges that together cover [0, count) once, through OpenMP if there are spare cores.
// A range has at least `grain` items unless it is the last. If ranges throw, the earliest one's exception comes out.
void ParallelFor(int count, int grain, const std::function<void(int begin, int end)>& body);

// The grain for a pass over the rows of an image.
inline constexpr int kRowGrain = 64;

template <class Body>
void ForEachRow(int height, const Body& body) {
  ParallelFor(height, kRowGrain, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) body(y);
  });
}

}  // namespace slidemill
