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

// Advances a strip of columns by several geodesic steps in one pass from top to bottom. Each step trails the
// one before it, so all that they read and write stays in the first-level cache. It trails by two rows, where
// one would do, because reading a row at an offset just after writing it would stall the processor.
//
// The strip is read with a margin of one column per step on either side, which the steps use up. Skipping what
// has settled does not pay: in dense tissue, nearly half of all vectors still change at the 64th step.
template <class T, Connectivity kConnectivity>
class StripStepper {
 public:
  static constexpr int kMostSteps = 16;
  static constexpr int kSpan = 384 / sizeof(T);  // a strip with both margins
  static constexpr int kStripWidth = kSpan - 2 * kMostSteps;

  StripStepper(const Plane<T>& from, const Plane<T>& limit, int steps, Plane<T>& to)
      : from_(from), limit_(limit), to_(to), steps_(steps) {}

  void Run(int x0) {
    const int width = std::min(kStripWidth, to_.width() - x0);
    rows_ = {};
    for (int y = 0; y < to_.height() + 2 * steps_; ++y) {
      for (int step = steps_; step >= 1; --step) {
        Advance(rows_.steps[step - 1].result, Limit(y - 2 * step), rows_.steps[step]);
      }
      Admit(x0 - kMostSteps, y);
      if (y < 2 * steps_) continue;
      PrefetchSpan(to_, x0, y - 2 * steps_ + kLookAhead);
      std::copy_n(&rows_.steps[steps_].result[kMostSteps], width, to_.Row(y - 2 * steps_) + x0);
    }
  }

 private:
  static constexpr unsigned kLimitRows = 2 * kMostSteps;
  static constexpr int kLookAhead = 4;  // rows

  using Row = std::array<T, kSpan>;

  // What a step has gathered, from the rows that it has seen, for its next two results.
  struct Step {
    Row next;
    Row result;  // between the others, so that it can be read one pixel beyond either end
    Row after_next;
  };

  struct alignas(64) Rows {
    std::array<Row, kLimitRows> limits;
    std::array<Step, kMostSteps + 1> steps;  // the result of step 0 is the input
  };

  Row& Limit(int y) { return rows_.limits[static_cast<unsigned>(y) % kLimitRows]; }

  // The hardware does not foresee a walk down a column.
  static HWY_INLINE void PrefetchSpan(const Plane<T>& plane, int x0, int y) {
    for (int x = x0; x <= std::min(x0 + kSpan, plane.width()); x += 64 / sizeof(T)) {
      Prefetch(plane, x, std::min(y, plane.height() - 1));
    }
  }

  // Outside the image, the limit is zero.
  void Admit(int left, int y) {
    Row& limit = Limit(y);
    Row& input = rows_.steps[0].result;
    if (y >= limit_.height()) {
      input = limit = {};
      return;
    }
    PrefetchSpan(limit_, left, y + kLookAhead);
    PrefetchSpan(from_, left, y + kLookAhead);
    const Full<T> d;
    const int end = std::min(kSpan, limit_.width() - left);
    for (int x = 0; x < end; x += LanesOf(d)) {
      const auto inside =
          hn::AndNot(hn::FirstN(d, std::max(0, -left - x)), hn::FirstN(d, std::min(end - x, LanesOf(d))));
      const auto ceiling = hn::IfThenElseZero(inside, hn::LoadU(d, limit_.Row(y) + left + x));
      hn::Store(ceiling, d, &limit[x]);
      hn::Store(hn::Min(hn::LoadU(d, from_.Row(y) + left + x), ceiling), d, &input[x]);
    }
  }

  // Takes in the row below the one that it gives out.
  static HWY_INLINE void Advance(const Row& below, const Row& limit, Step& step) {
    const Full<T> d;
    for (int x = 0; x < kSpan; x += LanesOf(d)) {
      const T* pixels = &below[x];
      const auto centre = hn::Load(d, pixels);
      const auto along = hn::Max(centre, hn::Max(hn::LoadU(d, pixels - 1), hn::LoadU(d, pixels + 1)));
      const auto across = kConnectivity == Connectivity::kEight ? along : centre;
      hn::Store(hn::Min(hn::Max(hn::Load(d, &step.next[x]), across), hn::Load(d, &limit[x])), d, &step.result[x]);
      hn::Store(hn::Max(hn::Load(d, &step.after_next[x]), along), d, &step.next[x]);
      hn::Store(across, d, &step.after_next[x]);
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
