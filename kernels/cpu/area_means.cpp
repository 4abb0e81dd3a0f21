#include "kernels/cpu/area_means.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/area_means.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

void WeighDown(const Gray8& source, int first_row, std::span<const int16_t> weights, Plane<int16_t>& sums) {
  constexpr int kShift = AreaWeights::kBits - AreaWeights::kFractionBits;
  const Full<int32_t> d;
  const uint8_t* const top = source.Row(first_row);
  const ptrdiff_t stride = source.stride();
  int16_t* const out = sums.Row(0);
  for (int x = 0, width = source.width(); x < width; x += LanesOf(d)) {
    auto sum = hn::Set(d, 1 << (kShift - 1));
    const uint8_t* pixels = top + x;
    for (const int16_t weight : weights) {
      sum += LoadWide(d, pixels) * hn::Set(d, weight);
      pixels += stride;
    }
    StoreNarrow(hn::ShiftRight<kShift>(sum), d, out + x);
  }
}

void WeighAcross(const Plane<int16_t>& sums, const Plane<int32_t>& offsets, const Plane<int32_t>& pairs, uint8_t* out) {
  constexpr int kShift = AreaWeights::kBits + AreaWeights::kFractionBits;
  const Full<int32_t> d;
  const auto* const two_sums = reinterpret_cast<const int32_t*>(sums.Row(0));
  for (int x = 0; x < offsets.width(); x += LanesOf(d)) {
    const auto firsts = hn::Load(d, offsets.Row(0) + x);
    auto sum = hn::Set(d, 1 << (kShift - 1));
    for (int pair = 0; pair < pairs.height(); ++pair) {
      sum = AddProducts(d, sum, hn::GatherOffset(d, two_sums + pair, firsts), hn::Load(d, pairs.Row(pair) + x));
    }
    StoreNarrow(hn::ShiftRight<kShift>(sum), d, out + x);
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {
namespace {

// The running sum at `edge`, of an image that is 1 up to and including the pixel `last`, and 0 after it.
// Lagrange's cubic through the four nearest edges shares out the three pixels between them.
double SumUpTo(int last, double edge) {
  const double cell = std::floor(edge);
  const double u = edge - cell;
  if (last < cell - 1) return last + 1;
  if (last > cell) return edge;
  const double of_previous = 1 + u * (u - 1) * (u - 2) / 6;
  const double of_next = (u + 1) * u * (u - 1) / 6;
  return last < cell ? cell - 1 + of_previous : edge - of_next;
}

}  // namespace

// Rounding the running total, not each weight, makes the weights add up to exactly one.
AreaWeights::AreaWeights(double factor, int begin, int end, int length)
    : taps(std::min(static_cast<int>(std::ceil(factor)) + 3, length)) {
  for (int pixel = begin; pixel < end; ++pixel) {
    const double near = pixel * factor;
    const double far = (pixel + 1) * factor;
    const int first = std::clamp(static_cast<int>(near) - 1, 0, length - taps);
    firsts.push_back(first);
    int before = 0;
    for (int tap = 0; tap < taps; ++tap) {
      const double share = tap + 1 < taps ? (SumUpTo(first + tap, far) - SumUpTo(first + tap, near)) / factor : 1;
      const auto total = static_cast<int>(std::lround(share * (1 << kBits)));
      weights.push_back(static_cast<int16_t>(total - before));
      before = total;
    }
  }
}

AreaResampler::AreaResampler(const AreaWeights& across)
    : offsets_({across.count(), 1}, 0),
      pairs_({across.count(), CeilDiv(across.taps, 2)}, 0),
      sums_({across.source_end() - across.source_begin(), 1}, 0) {
  for (int x = 0; x < across.count(); ++x) {
    offsets_(x, 0) = (across.firsts[x] - across.source_begin()) * static_cast<int>(sizeof(int16_t));
    for (int tap = 0; tap < across.taps; ++tap) {
      const int16_t weight = across.weights[x * across.taps + tap];
      pairs_(x, tap / 2) += tap % 2 == 0 ? static_cast<uint16_t>(weight) : weight * 65536;
    }
  }
}

void AreaResampler::MakeRow(const Gray8& source, int first_row, std::span<const int16_t> down, uint8_t* out) {
  SLIDEMILL_DISPATCH(WeighDown)(source, first_row, down, sums_);
  SLIDEMILL_DISPATCH(WeighAcross)(sums_, offsets_, pairs_, out);
}

}  // namespace slidemill::cpu
#endif
