#include "kernels/cpu/maxima.h"

#include <limits>
#include <vector>

#include "core/parallel.h"
#include "kernels/cpu/level_queue.h"
#include "kernels/cpu/regions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/maxima.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Marks the pixels above h that have no higher neighbour. At the sides the slack is not to be trusted, so
// the first and the last column are marked if they are above h; a needless candidate costs only time.
template <class T>
void FindCandidates(const Plane<T>& image, T h, int y, Mask& candidates) {
  const Full<T> d;
  const T* above = image.ClampedRow(y - 1);
  const T* row = image.Row(y);
  const T* below = image.ClampedRow(y + 1);
  const auto column = [=](int x) HWY_ATTR {
    return hn::Max(hn::Max(hn::LoadU(d, above + x), hn::LoadU(d, row + x)), hn::LoadU(d, below + x));
  };
  FillMaskRow(d, candidates, y, [=](int x) HWY_ATTR {
    const auto needed = hn::Max(hn::Max(column(x - 1), column(x + 1)), hn::Max(column(x), hn::Set(d, static_cast<T>(h + 1))));
    return hn::Load(d, row + x) == needed;
  });
  for (const int x : {0, image.width() - 1}) {
    if (row[x] > h) candidates.Set(x, y);
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

namespace {

// A maximum of the flattened image is a connected piece of {image >= top - h} whose highest pixel is `top`.
// So nothing needs reconstructing: from each candidate, the highest first, flood down by h, and give up on
// meeting higher ground or an earlier flood. No pixel is flooded twice.
template <class T>
class PeakFlood {
 public:
  PeakFlood(const Plane<T>& image, int h) : image_(image), h_(h), flooded_(image.size()) {}

  void From(Point start, Mask& maxima) {
    if (flooded_(start.x, start.y) || !Spread(start)) return;
    for (const Point pixel : pixels_) maxima.Set(pixel.x, pixel.y);
  }

 private:
  bool Spread(Point start) {
    const int top = image_(start.x, start.y);
    pixels_.assign(1, start);
    current_.Set(start.x, start.y);
    bool is_highest = true;
    for (size_t next = 0; next < pixels_.size() && is_highest; ++next) is_highest = VisitNeighbours(pixels_[next], top);
    for (const Point pixel : pixels_) flooded_.Set(pixel.x, pixel.y);
    return is_highest;
  }

  bool VisitNeighbours(Point pixel, int top) {
    const Rect around = Rect::At(pixel, {1, 1}).Grown(1).Intersection(Rect::Of(image_.size()));
    for (int y = around.y0; y < around.y1; ++y) {
      for (int x = around.x0; x < around.x1; ++x) {
        const int level = image_(x, y);
        if (level < top - h_) continue;
        if (level > top || flooded_(x, y)) return false;
        if (current_(x, y)) continue;
        current_.Set(x, y);
        pixels_.push_back({x, y});
      }
    }
    return true;
  }

  const Plane<T>& image_;
  int h_;
  Mask flooded_;                 // by earlier floods
  Mask current_{image_.size()};  // by those or by this one
  std::vector<Point> pixels_;
};

}  // namespace

template <class T>
Mask HMaxima(const Plane<T>& image, T h) {
  Mask maxima(image.size());
  if (h == std::numeric_limits<T>::max()) return maxima;
  Mask candidates(image.size());
  const auto find_candidates = SLIDEMILL_DISPATCH(FindCandidates<T>);
  ForEachRow(image.height(), [&](int y) { find_candidates(image, h, y, candidates); });

  const int width = image.width();
  LevelQueue queue(size_t{std::numeric_limits<T>::max()} + 1);
  for (const Run& run : FindRuns(candidates)) {
    const T* row = image.Row(run.y);
    for (int x = run.x0; x < run.x1; ++x) {
      if (x == run.x0 || row[x] != row[x - 1]) queue.Push(row[x], run.y * width + x);
    }
  }
  PeakFlood<T> flood(image, h);
  for (std::vector<uint32_t> starts; !queue.empty();) {
    queue.PopLevel(starts);
    for (const uint32_t start : starts) flood.From({static_cast<int>(start) % width, static_cast<int>(start) / width}, maxima);
  }
  return maxima;
}
template Mask HMaxima(const Gray8&, uint8_t);
template Mask HMaxima(const Gray16&, uint16_t);

}  // namespace slidemill::cpu
#endif
