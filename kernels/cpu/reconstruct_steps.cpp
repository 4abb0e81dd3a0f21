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
// one before it by a row, so all that they read and write stays in the first-level cache.
//
// The strip is read with a margin of one column per step on either side, which the steps use up.
template <class T, Connectivity kConnectivity>
class StripStepper {
 public:
  static constexpr int kMostSteps = 16;
  static constexpr int kSpan = 512 / sizeof(T);  // a strip with both margins
  static constexpr int kStripWidth = kSpan - 2 * kMostSteps;

  StripStepper(const Plane<T>& from, const Plane<T>& limit, int steps, Plane<T>& to)
      : from_(from), limit_(limit), to_(to), steps_(steps) {}

  void Run(int x0) {
    const Rect strip = Rect{x0, 0, x0 + kStripWidth, to_.height()}.Intersection(Rect::Of(to_.size()));
    left_ = x0 - kMostSteps;
    span_ = strip.width() + 2 * kMostSteps;
    std::fill_n(scratch_.Row(0), scratch_.stride() * (scratch_.height() - 1) + kSpan, 0);
    for (int y = 0; y < strip.y1 + steps_; ++y) {
      Admit(y);
      for (int step = 1; step <= steps_; ++step) Advance(step, y - step);
      if (y >= steps_) std::copy_n(State(steps_, y - steps_) + kMostSteps, strip.width(), to_.Row(y - steps_) + x0);
    }
  }

 private:
  static constexpr int kLimitRows = kMostSteps + 1;
  static constexpr int kStateRows = 3 * (kMostSteps + 1);

  // Rows above the image count from -kMostSteps - 1.
  T* Limit(int y) { return scratch_.Row((y + kLimitRows) % kLimitRows); }
  T* State(int step, int y) { return scratch_.Row(kLimitRows + 3 * step + (y + 3 * kLimitRows) % 3); }

  // Outside the image, the limit is zero.
  void Admit(int y) {
    T* limit = Limit(y);
    T* state = State(0, y);
    std::fill_n(limit, span_, 0);
    std::fill_n(state, span_, 0);
    if (y >= limit_.height()) return;
    const int end = std::min(span_, limit_.width() - left_);
    const T* limit_row = limit_.Row(y) + left_;
    const T* from_row = from_.Row(y) + left_;
    for (int x = std::max(0, -left_); x < end; ++x) {
      limit[x] = limit_row[x];
      state[x] = std::min(from_row[x], limit_row[x]);
    }
  }

  void Advance(int step, int y) {
    const Full<T> d;
    const T* above = State(step - 1, y - 1);
    const T* middle = State(step - 1, y);
    const T* below = State(step - 1, y + 1);
    const T* limit = Limit(y);
    T* out = State(step, y);
    const auto column = [=](int x) HWY_ATTR {
      return hn::Max(hn::Max(hn::LoadU(d, above + x), hn::LoadU(d, middle + x)), hn::LoadU(d, below + x));
    };
    const int span = span_;
    for (int x = 0; x < span; x += LanesOf(d)) {
      const auto sides = kConnectivity == Connectivity::kEight
                             ? hn::Max(column(x - 1), column(x + 1))
                             : hn::Max(hn::LoadU(d, middle + x - 1), hn::LoadU(d, middle + x + 1));
      hn::Store(hn::Min(hn::Max(column(x), sides), hn::Load(d, limit + x)), d, out + x);
    }
  }

  const Plane<T>& from_;
  const Plane<T>& limit_;
  Plane<T>& to_;
  int steps_;
  int left_ = 0;
  int span_ = 0;
  Plane<T> scratch_{{kSpan, kLimitRows + kStateRows}};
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
