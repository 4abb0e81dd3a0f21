#include "kernels/cpu/maxima.h"

#include <limits>
#include <vector>

#include <numeric>
#include "core/parallel.h"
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
    const auto needed =
        hn::Max(hn::Max(column(x - 1), column(x + 1)), hn::Max(column(x), hn::Set(d, static_cast<T>(h + 1))));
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
// So nothing needs reconstructing: from each candidate, the highest first, flood down by h, run by run, and give
// up on meeting higher ground or an earlier flood. No pixel is flooded twice.
template <class T>
class PeakFlood {
 public:
  PeakFlood(const Plane<T>& image, int h) : image_(image), h_(h), flooded_(image.size()) {}

  // Candidates come in the order of their heights, and so from all over the image.
  HWY_INLINE void Expect(Point start) const {
    for (int y = std::max(start.y - 2, 0); y <= std::min(start.y + 2, image_.height() - 1); ++y) {
      Prefetch(image_, start.x, y);
      __builtin_prefetch(flooded_.Row(y) + start.x / Mask::kWordBits);
      __builtin_prefetch(touched_.Row(y) + start.x / Mask::kWordBits);
    }
  }

  void From(Point start) {
    if (flooded_(start.x, start.y)) return;
    top_ = image_(start.x, start.y);
    runs_.clear();
    bool is_highest = Enter(start.x, start.y);
    for (size_t next = 0; next < runs_.size() && is_highest; ++next) {
      const Run run = runs_[next];
      is_highest = SpreadTo(run.y - 1, run) && SpreadTo(run.y + 1, run);
    }
    for (const Run& run : runs_) flooded_.SetSpan(run.y, run.x0, run.x1);
    if (is_highest) maxima_.insert(maxima_.end(), runs_.begin(), runs_.end());
  }

  const std::vector<Run>& maxima() const { return maxima_; }

 private:
  bool IsWet(int level) const { return level >= top_ - h_; }
  bool IsOpen(int x, int y) const { return IsWet(image_(x, y)) && image_(x, y) <= top_ && !touched_(x, y); }

  // Floods the run around an open pixel. It is false if what stops the run is not dry ground.
  bool Enter(int x, int y) {
    Run run{y, x, x + 1, 0};
    while (run.x0 > 0 && IsOpen(run.x0 - 1, y)) --run.x0;
    while (run.x1 < image_.width() && IsOpen(run.x1, y)) ++run.x1;
    touched_.SetSpan(y, run.x0, run.x1);
    runs_.push_back(run);
    return (run.x0 == 0 || !IsWet(image_(run.x0 - 1, y))) && (run.x1 == image_.width() || !IsWet(image_(run.x1, y)));
  }

  bool SpreadTo(int y, const Run& from) {
    if (y < 0 || y >= image_.height()) return true;
    for (int x = std::max(from.x0 - 1, 0); x < std::min(from.x1 + 1, image_.width()); ++x) {
      if (!IsWet(image_(x, y))) continue;
      if (image_(x, y) > top_ || flooded_(x, y)) return false;
      if (!touched_(x, y) && !Enter(x, y)) return false;
    }
    return true;
  }

  const Plane<T>& image_;
  int h_;
  int top_ = 0;
  Mask flooded_;                 // by earlier floods
  Mask touched_{image_.size()};  // by those or by this one
  std::vector<Run> runs_;
  std::vector<Run> maxima_;
};

// A counting sort. Of equal neighbours in a row, one is enough.
template <class T>
std::vector<Point> HighestFirst(const Mask& candidates, const Plane<T>& image) {
  constexpr int kTop = std::numeric_limits<T>::max();
  std::vector<std::pair<Point, int>> found;
  std::vector<uint32_t> places(kTop + 2);
  const std::vector<Run> runs = FindRuns(candidates);
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run& ahead = runs[std::min(i + 16, runs.size() - 1)];
    Prefetch(image, ahead.x0, ahead.y);
    const T* row = image.Row(runs[i].y);
    for (int x = runs[i].x0; x < runs[i].x1; ++x) {
      if (x > runs[i].x0 && row[x] == row[x - 1]) continue;
      found.push_back({{x, runs[i].y}, kTop - row[x]});
      ++places[kTop - row[x] + 1];
    }
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<Point> sorted(found.size());
  for (const auto& [point, depth] : found) sorted[places[depth]++] = point;
  return sorted;
}

}  // namespace

template <class T>
Mask HMaxima(const Plane<T>& image, T h) {
  Mask maxima(image.size());
  if (h == std::numeric_limits<T>::max()) return maxima;
  Mask candidates(image.size());
  const auto find_candidates = SLIDEMILL_DISPATCH(FindCandidates<T>);
  ForEachRow(image.height(), [&](int y) { find_candidates(image, h, y, candidates); });

  const std::vector<Point> starts = HighestFirst(candidates, image);
  PeakFlood<T> flood(image, h);
  for (size_t i = 0; i < starts.size(); ++i) {
    flood.Expect(starts[std::min(i + 6, starts.size() - 1)]);
    flood.From(starts[i]);
  }
  for (const Run& run : flood.maxima()) maxima.SetSpan(run.y, run.x0, run.x1);
  return maxima;
}
template Mask HMaxima(const Gray8&, uint8_t);
template Mask HMaxima(const Gray16&, uint16_t);

}  // namespace slidemill::cpu
#endif
