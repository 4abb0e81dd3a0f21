#include "kernels/cpu/distance.h"

#include <cmath>
#include <vector>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/distance.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Meijster's two phases: heights, which are distances along columns, and then distances along rows. Both are done for a
// band of rows at a time, which stays in the cache.

constexpr uint16_t kFar = 4096;  // in pixels; from here on the result is 65535
constexpr int kNear = 48;        // up to here, trying every column beats the lower envelope
constexpr int kBandRows = 32;

// For each pixel of row y, the distance to the background in one direction, from that of the row before.
HWY_INLINE void Climb(const Mask& mask, int y, const uint16_t* before, uint16_t* heights) {
  const Full<uint16_t> d;
  const uint64_t* row = mask.Row(y);
  for (unsigned x = 0, width = mask.width(); x < width; x += LanesOf(d)) {
    const auto height = hn::Min(hn::Load(d, before + x) + hn::Set(d, 1), hn::Set(d, kFar));
    hn::Store(hn::IfThenElseZero(LanesIn(d, row[x / Mask::kWordBits] >> x % Mask::kWordBits), height), d, heights + x);
  }
}

// Row i holds the heights, from below, of the row under band i.
Gray16 HeightsUnderBands(const Mask& mask) {
  Gray16 heights({mask.width(), CeilDiv(mask.height(), kBandRows)}, kFar);
  for (int y = mask.height() - 1; y >= kBandRows; --y) {
    const bool is_first = y + 1 == mask.height() || (y + 1) % kBandRows == 0;
    uint16_t* row = heights.Row(y / kBandRows - 1);
    Climb(mask, y, is_first ? heights.Row(y / kBandRows) : row, row);
  }
  return heights;
}

// Row i holds the heights, from above, of the row over band i.
Gray16 HeightsOverBands(const Mask& mask) {
  Gray16 heights({mask.width(), CeilDiv(mask.height(), kBandRows)}, kFar);
  for (int y = 0; y < (heights.height() - 1) * kBandRows; ++y) {
    uint16_t* row = heights.Row(y / kBandRows + 1);
    Climb(mask, y, y % kBandRows == 0 ? heights.Row(y / kBandRows) : row, row);
  }
  return heights;
}

struct Parabola {
  int64_t x;
  int64_t height_squared;
  int64_t lowest_from;  // the first column where it is the lowest

  int64_t At(int64_t column) const { return (column - x) * (column - x) + height_squared; }
};

// The columns x0 <= x < x1 begin and end with background, or with the image.
void MeasureByEnvelope(const uint16_t* heights, int x0, int x1, std::vector<Parabola>& envelope, uint16_t* row) {
  envelope.clear();
  for (int x = x0; x < x1; ++x) {
    Parabola next{x, int64_t{heights[x]} * heights[x], x0};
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

class BandGauge {
 public:
  explicit BandGauge(const Mask& mask)
      : mask_(mask), heights_({mask.width(), kBandRows}), squares_({mask.width() + kNear, 1}, kHighest * kHighest) {}

  // Uses up `under`.
  void Measure(int y0, const uint16_t* over, uint16_t* under, Gray16& distance) {
    const int y1 = std::min(y0 + kBandRows, mask_.height());
    for (int y = y0; y < y1; ++y) Climb(mask_, y, y == y0 ? over : heights_.Row(y - y0 - 1), heights_.Row(y - y0));
    for (int y = y1 - 1; y >= y0; --y) {
      Climb(mask_, y, under, under);
      MeasureRow(heights_.Row(y - y0), under, distance.Row(y));
    }
  }

 private:
  static constexpr int kHighest = 2 * kNear;  // a greater height makes no difference to what is near

  void MeasureRow(uint16_t* heights, const uint16_t* from_below, uint16_t* row) {
    const Full<uint16_t> d;
    const hn::RebindToSigned<decltype(d)> signed_d;
    const int width = mask_.width();
    int16_t* squares = squares_.Row(0);
    for (int x = 0; x < width; x += LanesOf(d)) {
      const auto height = hn::Min(hn::Load(d, heights + x), hn::Load(d, from_below + x));
      const auto low = hn::BitCast(signed_d, hn::Min(height, hn::Set(d, kHighest)));
      hn::Store(height, d, heights + x);
      hn::Store(low * low, signed_d, squares + x);
    }
    std::fill_n(squares + width, Gray16::kSlack, kHighest * kHighest);
    for (int x = 0; x < width;) {
      if (MeasureNear(squares + x, width - x, row + x)) {
        x += LanesOf(d);
        continue;
      }
      int first = x;
      while (first > 0 && heights[first] != 0) --first;
      x = std::min(x + LanesOf(d), width);
      while (x < width && heights[x - 1] != 0) ++x;
      MeasureByEnvelope(heights, first, x, envelope_, row);
    }
  }

  // Does one vector, unless some of its first `count` pixels are not near the background. Squares stay below 2^15, and
  // a float's root of 256 times that is never rounded up to a whole number.
  static HWY_INLINE bool MeasureNear(const int16_t* squares, int count, uint16_t* out) {
    const Full<int16_t> d;
    const auto constant = [d](int value) HWY_ATTR { return hn::Set(d, static_cast<int16_t>(value)); };
    const auto at = [=](int k) HWY_ATTR {
      return hn::Min(hn::LoadU(d, squares - k), hn::LoadU(d, squares + k)) + constant(k * k);
    };
    auto best = hn::LoadU(d, squares);
    if (count < LanesOf(d)) best = hn::IfThenElseZero(hn::FirstN(d, count), best);
    if (hn::AllTrue(d, best == hn::Zero(d))) {
      std::fill_n(out, LanesOf(d), 0);
      return true;
    }
    for (int k = 1; !hn::AllFalse(d, best > constant(k * k)); k += 4) {
      if (k > kNear) return false;
      best = hn::Min(hn::Min(best, hn::Min(at(k), at(k + 1))), hn::Min(at(k + 2), at(k + 3)));
    }
    HWY_ALIGN std::array<int16_t, Gray16::kSlack> lanes;
    hn::Store(best, d, lanes.data());
    const Full<int32_t> wide;
    for (int i = 0; i < LanesOf(d); i += LanesOf(wide)) {
      const auto scaled = hn::ConvertTo(Full<float>(), hn::ShiftLeft<8>(LoadWide(wide, &lanes[i])));
      StoreNarrow(hn::ConvertTo(wide, hn::Sqrt(scaled)), wide, out + i);
    }
    return true;
  }

  const Mask& mask_;
  Gray16 heights_;
  Plane<int16_t> squares_;  // of one row's heights. Beside the image, they are high
  std::vector<Parabola> envelope_;
};

Gray16 MeasureDistances(const Mask& mask) {
  const Gray16 over = HeightsOverBands(mask);
  Gray16 under = HeightsUnderBands(mask);
  Gray16 distance(mask.size());
  ParallelFor(over.height(), 1, [&](int first, int last) HWY_ATTR {
    BandGauge gauge(mask);
    for (int band = first; band < last; ++band)
      gauge.Measure(band * kBandRows, over.Row(band), under.Row(band), distance);
  });
  return distance;
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

Gray16 DistanceTransform(const Mask& mask) { return SLIDEMILL_DISPATCH(MeasureDistances)(mask); }

}  // namespace slidemill::cpu
#endif
