#include "kernels/cpu/reconstruct.h"

#include <utility>
#include <vector>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reconstruct_steps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Advances a strip of columns by several geodesic steps in one pass from top to bottom, a band of rows at a time. Each
// step trails the one before it by a row, so all that they read and write stays in the first-level cache.
//
// The strip is read with a margin of one column per step on either side, which the steps use up. Skipping what
// has settled does not pay: in dense tissue, nearly half of all vectors still change at the 64th step.
template <class T, Connectivity kConnectivity>
class StripStepper {
 public:
  static constexpr int kMostSteps = 16;
  static constexpr int kSpan = 256 / sizeof(T);  // a strip with both margins
  static constexpr int kStripWidth = kSpan - 2 * kMostSteps;

  StripStepper(const Plane<T>& from, const Plane<T>& limit, int steps, Plane<T>& to)
      : from_(from), limit_(limit), to_(to), steps_(steps) {}

  void Run(int x0) {
    const int width = std::min(kStripWidth, to_.width() - x0);
    rows_ = {};
    for (int y = 0; y < to_.height() + steps_; y += kBandHeight) {
      std::copy_n(&rows_.limits[kBandHeight], kMostSteps, rows_.limits.begin());
      for (int i = 0; i < kBandHeight; ++i)
        Admit(x0 - kMostSteps, y + i, rows_.bands[0].rows[i], rows_.limits[kMostSteps + i]);
      for (int step = 1; step <= steps_; ++step) {
        PrefetchSpan(limit_, x0 - kMostSteps, y + kBandHeight + step - 1);
        PrefetchSpan(from_, x0 - kMostSteps, y + kBandHeight + step - 1);
        PrefetchSpan(to_, x0, y - steps_ + step - 1);
        Advance(rows_.bands[(step - 1) % 2], &rows_.limits[kMostSteps - step], rows_.carried[step - 1],
                rows_.bands[step % 2]);
      }
      for (int i = std::max(steps_ - y, 0); i < std::min(kBandHeight, to_.height() + steps_ - y); ++i) {
        std::copy_n(&rows_.bands[steps_ % 2].rows[i][kMostSteps], width, to_.Row(y - steps_ + i) + x0);
      }
    }
  }

 private:
  static constexpr int kBandHeight = kMostSteps;

  using Row = std::array<T, kSpan>;
  // The gap lets the rows be read one pixel before their start. It also keeps a store from looking, by its address
  // within a page, like one that the next load must wait for.
  struct Band {
    std::array<std::byte, 64> gap;
    std::array<Row, kBandHeight> rows;
  };

  // What a step has gathered, from the rows that it has seen, for its next two results.
  struct Carried {
    Row next;
    Row after_next;
  };

  struct alignas(64) Rows {
    std::array<Row, kMostSteps + kBandHeight> limits;
    std::array<Band, 2> bands;
    std::array<Carried, kMostSteps> carried;
  };

  // The hardware does not foresee a walk down a column.
  static HWY_INLINE void PrefetchSpan(const Plane<T>& plane, int x0, int y) {
    for (int x = x0; x <= std::min(x0 + kSpan, plane.width()); x += 64 / sizeof(T)) {
      Prefetch(plane, x, std::clamp(y, 0, plane.height() - 1));
    }
  }

  // Outside the image, the limit is zero.
  void Admit(int left, int y, Row& input, Row& limit) const {
    const Full<T> d;
    const int end = y < limit_.height() ? std::min(kSpan, limit_.width() - left) : 0;
    for (int x = 0; x < end; x += LanesOf(d)) {
      const auto ceiling = hn::LoadU(d, limit_.Row(y) + left + x);
      hn::Store(ceiling, d, &limit[x]);
      hn::Store(hn::Min(hn::LoadU(d, from_.Row(y) + left + x), ceiling), d, &input[x]);
    }
    for (Row* row : {&input, &limit}) {
      std::fill_n(row->begin(), std::max(-left, 0), 0);
      std::fill(row->begin() + end, row->end(), 0);
    }
  }

  // Each row that it takes in is the one below that which it gives out.
  static HWY_INLINE void Advance(const Band& in, const Row* limits, Carried& carried, Band& out) {
    const Full<T> d;
    for (int x = 0; x < kSpan; x += LanesOf(d)) {
      auto next = hn::Load(d, &carried.next[x]);
      auto after_next = hn::Load(d, &carried.after_next[x]);
      for (int i = 0; i < kBandHeight; ++i) {
        const T* pixels = &in.rows[i][x];
        const auto centre = hn::Load(d, pixels);
        const auto along = hn::Max(centre, hn::Max(hn::LoadU(d, pixels - 1), hn::LoadU(d, pixels + 1)));
        const auto across = kConnectivity == Connectivity::kEight ? along : centre;
        hn::Store(hn::Min(hn::Max(next, across), hn::Load(d, &limits[i][x])), d, &out.rows[i][x]);
        next = hn::Max(after_next, along);
        after_next = across;
      }
      hn::Store(next, d, &carried.next[x]);
      hn::Store(after_next, d, &carried.after_next[x]);
    }
  }

  const Plane<T>& from_;
  const Plane<T>& limit_;
  Plane<T>& to_;
  int steps_;
  Rows rows_{};
};

template <class Stepper, class T>
Plane<T> TakeSteps(const Plane<T>& marker, const Plane<T>& limit, int steps) {
  Plane<T> from = marker.Share();
  do {
    const int now = std::min(steps, Stepper::kMostSteps);
    Plane<T> to(limit.size());
    ParallelFor(CeilDiv(to.width(), Stepper::kStripWidth), 1, [&](int first, int last) HWY_ATTR {
      Stepper stepper(from, limit, now, to);
      for (int strip = first; strip < last; ++strip) stepper.Run(strip * Stepper::kStripWidth);
    });
    from = std::move(to);
    steps -= now;
  } while (steps > 0);
  return from;
}

template <class T>
Plane<T> ReconstructSteps(const Plane<T>& marker, const Plane<T>& limit, Connectivity connectivity, int steps) {
  return connectivity == Connectivity::kFour ? TakeSteps<StripStepper<T, Connectivity::kFour>>(marker, limit, steps)
                                             : TakeSteps<StripStepper<T, Connectivity::kEight>>(marker, limit, steps);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

template <class T>
Plane<T> ReconstructSteps(const Plane<T>& marker, const Plane<T>& limit, Connectivity connectivity, int steps) {
  return SLIDEMILL_DISPATCH(ReconstructSteps<T>)(marker, limit, connectivity, steps);
}
template Gray8 ReconstructSteps(const Gray8&, const Gray8&, Connectivity, int);
template Gray16 ReconstructSteps(const Gray16&, const Gray16&, Connectivity, int);

}  // namespace slidemill::cpu
#endif
