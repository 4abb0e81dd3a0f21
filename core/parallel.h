// Loops that spread over the cores that would otherwise idle.
#pragma once

#include <algorithm>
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

// Cuts [0, count) into pieces of `size` items and a rest, and calls body(piece, first item, items) for each.
template <class Body>
void ForEachPiece(size_t count, size_t size, const Body& body) {
  ParallelFor(static_cast<int>((count + size - 1) / size), 1, [&](size_t begin, size_t end) {
    for (size_t piece = begin; piece < end; ++piece) body(piece, piece * size, std::min(size, count - piece * size));
  });
}

// The grain for a pass over the rows of an image.
inline constexpr int kRowGrain = 64;

template <class Body>
void ForEachRow(int height, const Body& body) {
  ParallelFor(height, kRowGrain, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) body(y);
  });
}

}  // namespace slidemill
