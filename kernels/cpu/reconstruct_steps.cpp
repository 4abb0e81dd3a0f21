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
// The strip is read with a margin of one column per step on either side, which the steps use up. Its columns are dealt
// out to four phases, so that a pixel's neighbours mostly lie in the same lane of other vectors. Skipping what has
// settled does not pay: in dense tissue, nearly half of all vectors still change at the 64th step.
template <class T, Connectivity kConnectivity>
class StripStepper {
 public:
  static constexpr int kMostSteps = 32;
  static constexpr int kSpan = 512 / sizeof(T);  // a strip with both margins
  static constexpr int kStripWidth = kSpan - 2 * kMostSteps;

  StripStepper(const Plane<T>& from, const Plane<T>& limit, int steps, Plane<T>& to)
      : from_(from), limit_(limit), to_(to), steps_(steps) {}

  void Run(int x0) {
    const int left = x0 - kMostSteps;
    rows_ = {};
    for (int y = 0; y < to_.height() + steps_; y += kBandHeight) {
      std::copy_n(&rows_.limits[kBandHeight], kMostSteps, rows_.limits.begin());
      for (int i = 0; i < kBandHeight; ++i) Admit(left, y + i, rows_.bands[0].rows[i], rows_.limits[kMostSteps + i]);
      for (int step = 1; step <= steps_; ++step) {
        if (step % 2 == 1) {
          PrefetchSpan(limit_, left, y + kBandHeight + step / 2);
          PrefetchSpan(from_, left, y + kBandHeight + step / 2);
        } else {
          PrefetchSpan(to_, x0, y - steps_ + step / 2 - 1);
        }
        Advance(rows_.bands[(step - 1) % 2], &rows_.limits[kMostSteps - step], rows_.carried[step - 1],
                rows_.bands[step % 2]);
      }
      for (int i = std::max(steps_ - y, 0); i < std::min(kBandHeight, to_.height() + steps_ - y); ++i) {
        Deliver(rows_.bands[steps_ % 2].rows[i], x0, y - steps_ + i);
      }
    }
  }

 private:
  static constexpr int kBandHeight = kMostSteps / 2;
  static constexpr int kPhases = 4;
  static constexpr int kPhaseLength = kSpan / kPhases;

  using Vector = hn::Vec<Full<T>>;
  using Span = std::array<T, kSpan>;
  using Row = std::array<std::array<T, kPhaseLength>, kPhases>;  // column x is at [x % kPhases][x / kPhases]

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
    Span spare;
  };

  // The hardware does not foresee a walk down a column. These go to the second-level cache, as the first is full.
  static HWY_INLINE void PrefetchSpan(const Plane<T>& plane, int x0, int y) {
    const T* row = plane.ClampedRow(y);
    for (int x = 0; x <= kSpan; x += 64 / sizeof(T)) __builtin_prefetch(row + std::min(x0 + x, plane.width()), 0, 2);
  }

  // Outside the image, all is zero.
  void Deal(const Plane<T>& plane, int left, int y, Row& row) {
    const Full<T> d;
    const Rect wanted = Rect::At({left, y}, {kSpan, 1});
    const Rect inside = wanted.Intersection(Rect::Of(plane.size()));
    const T* pixels = inside == wanted ? plane.Row(y) + left : rows_.spare.data();
    if (inside != wanted) {
      rows_.spare = {};
      if (!inside.empty()) std::copy_n(plane.Row(y) + inside.x0, inside.width(), &rows_.spare[inside.x0 - left]);
    }
    for (int x = 0; x < kPhaseLength; x += LanesOf(d)) {
      std::array<Vector, kPhases> phases;
      hn::LoadInterleaved4(d, pixels + kPhases * x, phases[0], phases[1], phases[2], phases[3]);
      for (int p = 0; p < kPhases; ++p) hn::Store(phases[p], d, &row[p][x]);
    }
  }

  void Admit(int left, int y, Row& input, Row& limit) {
    const Full<T> d;
    Deal(from_, left, y, input);
    Deal(limit_, left, y, limit);
    for (int p = 0; p < kPhases; ++p) {
      for (int x = 0; x < kPhaseLength; x += LanesOf(d)) {
        hn::Store(hn::Min(hn::Load(d, &input[p][x]), hn::Load(d, &limit[p][x])), d, &input[p][x]);
      }
    }
  }

  void Deliver(const Row& row, int x0, int y) {
    const Full<T> d;
    for (int x = 0; x < kPhaseLength; x += LanesOf(d)) {
      const auto phase = [&](int p) HWY_ATTR { return hn::Load(d, &row[p][x]); };
      hn::StoreInterleaved4(phase(0), phase(1), phase(2), phase(3), d, &rows_.spare[kPhases * x]);
    }
    std::copy_n(&rows_.spare[kMostSteps], std::min(kStripWidth, to_.width() - x0), to_.Row(y) + x0);
  }

  // Each row that it takes in is the one below that which it gives out.
  static HWY_INLINE void Advance(const Band& in, const Row* limits, Carried& carried, Band& out) {
    const Full<T> d;
    for (int x = 0; x < kPhaseLength; x += LanesOf(d)) {
      std::array<Vector, kPhases> next;
      std::array<Vector, kPhases> after_next;
      for (int p = 0; p < kPhases; ++p) {
        next[p] = hn::Load(d, &carried.next[p][x]);
        after_next[p] = hn::Load(d, &carried.after_next[p][x]);
      }
#pragma GCC unroll 2
      for (int i = 0; i < kBandHeight; ++i) {
        std::array<Vector, kPhases> centre;
        for (int p = 0; p < kPhases; ++p) centre[p] = hn::Load(d, &in.rows[i][p][x]);
        const auto first_pair = hn::Max(centre[0], centre[1]);
        const auto last_pair = hn::Max(centre[2], centre[3]);
        const std::array along{hn::Max(hn::LoadU(d, &in.rows[i][3][x] - 1), first_pair), hn::Max(first_pair, centre[2]),
                               hn::Max(centre[1], last_pair), hn::Max(last_pair, hn::LoadU(d, &in.rows[i][0][x] + 1))};
        for (int p = 0; p < kPhases; ++p) {
          const auto across = kConnectivity == Connectivity::kEight ? along[p] : centre[p];
          hn::Store(hn::Min(hn::Max(next[p], across), hn::Load(d, &limits[i][p][x])), d, &out.rows[i][p][x]);
          next[p] = hn::Max(after_next[p], along[p]);
          after_next[p] = across;
        }
      }
      for (int p = 0; p < kPhases; ++p) {
        hn::Store(next[p], d, &carried.next[p][x]);
        hn::Store(after_next[p], d, &carried.after_next[p][x]);
      }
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
