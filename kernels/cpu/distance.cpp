#include "kernels/cpu/distance.h"

#include <cmath>
#include <span>
#include <vector>

#include "core/parallel.h"
#include "kernels/cpu/regions.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/distance.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Meijster's two phases, on the foreground's runs alone: distances along columns, then along rows.

constexpr uint16_t kFar = 4096;  // in pixels; from here on the result is 65535
constexpr int kShortRun = 96;    // up to here, trying every column beats the lower envelope

void MeasureColumns(std::span<const Run> runs, Gray16& distance) {
  const Full<uint16_t> d;
  const auto one = hn::Set(d, 1);
  const auto far = hn::Set(d, kFar);
  for (const Run& run : runs) {
    uint16_t* row = distance.Row(run.y);
    for (int x = run.x0; x < run.x1; x += LanesOf(d)) {
      const auto from_above = run.y == 0 ? far : hn::Min(hn::LoadU(d, row - distance.stride() + x) + one, far);
      hn::StoreU(hn::IfThenElseZero(hn::FirstN(d, run.x1 - x), from_above), d, row + x);
    }
  }
  // Lanes beyond a run are background, which stays zero, or belong to a run that has had the same done.
  for (size_t i = runs.size(); i-- > 0;) {
    const Run& run = runs[i];
    if (run.y == distance.height() - 1) continue;
    uint16_t* row = distance.Row(run.y);
    for (int x = run.x0; x < run.x1; x += LanesOf(d)) {
      hn::StoreU(hn::Min(hn::LoadU(d, row + x), hn::LoadU(d, row + distance.stride() + x) + one), d, row + x);
    }
  }
}

// For a run with background at both ends. Squares stay below 2^15, and a float's root of 256 times that is
// never rounded up to a whole number.
void MeasureShortRun(uint16_t* pixels, int length) {
  const Full<int16_t> d;
  std::array<int16_t, kShortRun> heights;
  std::array<int16_t, kShortRun + 2 * Gray16::kSlack> squares;
  for (int k = 0; k < length; ++k) {
    const int height = std::min<int>(pixels[k], kShortRun);
    heights[k] = static_cast<int16_t>(height * height);
  }
  for (int x = 0; x < length; x += LanesOf(d)) {
    auto offset = hn::Iota(d, static_cast<int16_t>(x));
    const auto to_end = hn::Min(offset + hn::Set(d, 1), hn::Set(d, static_cast<int16_t>(length)) - offset);
    auto best = to_end * to_end;
    for (int k = 0; k < length; ++k, offset -= hn::Set(d, 1)) {
      best = hn::Min(best, offset * offset + hn::Set(d, heights[k]));
    }
    hn::StoreU(best, d, squares.data() + x);
  }
  const Full<int32_t> wide;
  const Full<float> real;
  const hn::Rebind<uint16_t, decltype(wide)> narrow;
  for (int x = 0; x < length; x += LanesOf(wide)) {
    const auto scaled = hn::ConvertTo(real, hn::ShiftLeft<8>(LoadWide(wide, squares.data() + x)));
    const auto roots = hn::DemoteTo(narrow, hn::ConvertTo(wide, hn::Sqrt(scaled)));
    hn::StoreU(hn::IfThenElse(hn::FirstN(narrow, length - x), roots, hn::LoadU(narrow, pixels + x)), narrow,
               pixels + x);
  }
}

struct Parabola {
  int64_t x;
  int64_t height_squared;
  int64_t lowest_from;  // the first column where it is the lowest

  int64_t At(int64_t column) const { return (column - x) * (column - x) + height_squared; }
};

// The columns x0 <= x < x1 include the background at the run's ends, where the image has any.
void MeasureLongRun(uint16_t* row, int x0, int x1, std::vector<Parabola>& envelope) {
  envelope.clear();
  for (int x = x0; x < x1; ++x) {
    Parabola next{x, int64_t{row[x]} * row[x], x0};
    while (!envelope.empty() &&
           next.At(envelope.back().lowest_from) < envelope.back().At(envelope.back().lowest_from)) {
      envelope.pop_back();
    }
    if (!envelope.empty()) next.lowest_from = 1 + (next.At(0) - envelope.back().At(0)) / (2 * (x - envelope.back().x));
    if (next.lowest_from < x1) envelope.push_back(next);
  }
  for (int x = x1 - 1; x >= x0; --x) {
    if (x < envelope.back().lowest_from) envelope.pop_back();
    const double root = kDistanceSteps * std::sqrt(static_cast<double>(envelope.back().At(x)));
    row[x] = static_cast<uint16_t>(std::min(root, 65535.0));
  }
}

void MeasureRows(std::span<const Run> runs, Gray16& distance) {
  std::vector<Parabola> envelope;
  for (const Run& run : runs) {
    if (run.length() <= kShortRun && run.x0 > 0 && run.x1 < distance.width()) {
      MeasureShortRun(distance.Row(run.y) + run.x0, run.length());
    } else {
      MeasureLongRun(distance.Row(run.y), std::max(run.x0 - 1, 0), std::min(run.x1 + 1, distance.width()), envelope);
    }
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

Gray16 DistanceTransform(const Mask& mask) {
  const std::vector<Run> runs = FindRuns(mask);
  Gray16 distance(mask.size(), 0);
  SLIDEMILL_DISPATCH(MeasureColumns)(runs, distance);
  ParallelFor(mask.height(), kRowGrain, [&](int y0, int y1) {
    const auto row_start = [&](int y) { return std::ranges::lower_bound(runs, y, {}, &Run::y); };
    SLIDEMILL_DISPATCH(MeasureRows)({row_start(y0), row_start(y1)}, distance);
  });
  return distance;
}

}  // namespace slidemill::cpu
#endif
