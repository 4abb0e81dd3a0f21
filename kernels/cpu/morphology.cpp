#include "kernels/cpu/morphology.h"

#include <limits>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/morphology.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// A disk is a row of vertical chords (Urbach and Wilkinson). For each output row, the first pass takes the
// extreme over every chord length, each from the one before. The second picks one chord from each column.
// Both work on two rows at once, whose chords differ only at their ends. A stretch of them stays in the first-level
// cache.
template <class T, bool kDilate>
class ChordFilter {
 public:
  ChordFilter(const Plane<T>& image, const Disk& disk)
      : image_(image),
        reach_(disk.reach()),
        margin_(RoundUp(reach_, kAlignment)),
        lower_(kStretch + 2 * margin_ + kGroupSlack),
        chords_({2 * lower_, reach_ + 1}),
        ends_(reach_ + 1) {
    for (int dx = -reach_; dx <= reach_; ++dx) picks_.push_back(chords_.Row(disk.HalfChord(dx)) + margin_ + dx);
  }

  // A last row on its own is written twice.
  void Run(int y0, int y1, Plane<T>& out) {
    for (int y = y0; y < y1; y += 2) {
      for (int x0 = 0; x0 < image_.width(); x0 += kStretch) {
        const int x1 = std::min(x0 + kStretch, image_.width());
        MeasureChords(y, x0 - margin_, x1 + reach_);
        for (const int next : {y + 2, y + 3}) FetchAhead(std::min(next, y1 - 1), x0, x1, out);
        PickChords(x1 - x0, out.Row(y) + x0, out.Row(std::min(y + 1, y1 - 1)) + x0);
      }
    }
  }

 private:
  using Vector = hn::Vec<Full<T>>;
  static constexpr int kStretch = 512 / sizeof(T);
  static constexpr int kAlignment = BufferPool::kAlignment / sizeof(T);
  static constexpr int kGroupSlack = 2 * Plane<T>::kSlack;
  static constexpr T kNeutral = kDilate ? 0 : std::numeric_limits<T>::max();

  static HWY_INLINE Vector Best(Vector a, Vector b) { return kDilate ? hn::Max(a, b) : hn::Min(a, b); }

  // Asks for the pixels that row y adds to the chords, and for its place in the result.
  HWY_INLINE void FetchAhead(int y, int x0, int x1, const Plane<T>& out) const {
    for (int x = x0; x < x1; x += kAlignment) {
      Prefetch(image_, x, std::min(y + reach_, image_.height() - 1));
      Prefetch(out, x, y);
    }
  }

  // Column `left` of the image becomes column 0 of the chords. A repeated edge row changes no extreme.
  void MeasureChords(int y, int left, int right) {
    const Full<T> d;
    const int first = std::max(left, 0);
    const int count = std::min(right, image_.width()) - first;
    const int reach = reach_;
    const ptrdiff_t stride = chords_.stride();
    std::array<const T*, 2>* const ends = ends_.data();
    for (int k = 0; k <= reach; ++k) ends[k] = {image_.ClampedRow(y - k) + first, image_.ClampedRow(y + 1 + k) + first};
    T* const upper = chords_.Row(0) + first - left;
    T* const lower = upper + lower_;
    for (int x = 0; x < count; x += 2 * LanesOf(d)) {
      std::array shared{hn::Set(d, kNeutral), hn::Set(d, kNeutral)};
      for (int k = 0; k <= reach; ++k) {
        const auto [above, below] = ends[k];
        for (int i = 0, at = x; i < 2; ++i, at += LanesOf(d)) {
          const Vector upper_chord = Best(shared[i], hn::Load(d, above + at));
          const Vector lower_chord = Best(shared[i], hn::Load(d, below + at));
          hn::Store(upper_chord, d, upper + k * stride + at);
          hn::Store(lower_chord, d, lower + k * stride + at);
          shared[i] = Best(upper_chord, lower_chord);
        }
      }
    }
    if (count == right - left) return;
    for (int k = 0; k <= reach; ++k) {
      for (T* row : {chords_.Row(k), chords_.Row(k) + lower_}) {
        std::fill_n(row, first - left, kNeutral);
        std::fill(row + first - left + count, row + right - left, kNeutral);
      }
    }
  }

  void PickChords(int count, T* upper, T* lower) const {
    const Full<T> d;
    const int lanes = LanesOf(d);
    const std::array<ptrdiff_t, 4> offsets{0, lanes, lower_, lower_ + lanes};
    for (int x = 0; x < count; x += 2 * lanes) {
      std::array<Vector, 4> best;
      best.fill(hn::Set(d, kNeutral));
      for (const T* pick : picks_) {
        for (int i = 0; i < 4; ++i) best[i] = Best(best[i], hn::LoadU(d, pick + x + offsets[i]));
      }
      for (int i = 3; i >= 0; --i) hn::Store(best[i], d, (i < 2 ? upper : lower) + x + i % 2 * lanes);
    }
  }

  const Plane<T>& image_;
  int reach_;
  int margin_;                                 // which keeps the first pass aligned
  int lower_;                                  // where the lower row's chords begin, beside the upper one's
  Plane<T> chords_;                            // row k: the extreme from k above to k below
  std::vector<std::array<const T*, 2>> ends_;  // the rows k above the upper one and k below the lower one
  std::vector<const T*> picks_;
};

template <class T>
void ErodeRows(const Plane<T>& image, const Disk& disk, int y0, int y1, Plane<T>& out) {
  ChordFilter<T, false>(image, disk).Run(y0, y1, out);
}

template <class T>
void DilateRows(const Plane<T>& image, const Disk& disk, int y0, int y1, Plane<T>& out) {
  ChordFilter<T, true>(image, disk).Run(y0, y1, out);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

template <class T>
Plane<T> Erode(const Plane<T>& image, const Disk& disk) {
  const auto rows = SLIDEMILL_DISPATCH(ErodeRows<T>);
  Plane<T> out(image.size());
  ParallelFor(out.height(), kRowGrain, [&](int y0, int y1) { rows(image, disk, y0, y1, out); });
  return out;
}
template Gray8 Erode(const Gray8&, const Disk&);
template Gray16 Erode(const Gray16&, const Disk&);

template <class T>
Plane<T> Dilate(const Plane<T>& image, const Disk& disk) {
  const auto rows = SLIDEMILL_DISPATCH(DilateRows<T>);
  Plane<T> out(image.size());
  ParallelFor(out.height(), kRowGrain, [&](int y0, int y1) { rows(image, disk, y0, y1, out); });
  return out;
}
template Gray8 Dilate(const Gray8&, const Disk&);
template Gray16 Dilate(const Gray16&, const Disk&);

}  // namespace slidemill::cpu
#endif
