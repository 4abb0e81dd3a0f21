#include "kernels/cpu/area_means.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/area_means.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// A lane takes two neighbouring pixels of two rows. Those of one column then make a pair, as their weights do.
void WeighDown(const Gray8& source, int first_row, std::span<const int16_t> weights, Plane<int16_t>& sums) {
  constexpr int kShift = AreaWeights::kBits - AreaWeights::kFractionBits;
  const Full<int32_t> d;
  const auto bytes = hn::Set(d, 0xff00ff);
  const ptrdiff_t stride = source.stride();
  auto* const out = reinterpret_cast<int32_t*>(sums.Row(0));
  for (int x = 0, width = source.width(); x < width; x += 2 * LanesOf(d)) {
    auto left = hn::Set(d, 1 << (kShift - 1));
    auto right = left;
    const uint8_t* pixels = source.Row(first_row) + x;
    for (size_t tap = 0; tap < weights.size(); tap += 2, pixels += 2 * stride) {
      const bool is_pair = tap + 1 < weights.size();
      const auto both = hn::Set(d, static_cast<uint16_t>(weights[tap]) + (is_pair ? weights[tap + 1] * 65536 : 0));
      const auto four =
          LoadWide(d, reinterpret_cast<const uint16_t*>(pixels)) |
          hn::ShiftLeft<16>(LoadWide(d, reinterpret_cast<const uint16_t*>(is_pair ? pixels + stride : pixels)));
      left = AddProducts(d, left, four & bytes, both);
      right = AddProducts(d, right, hn::ShiftRight<8>(four) & bytes, both);
    }
    const auto low_half = hn::ShiftRight<kShift>(left) & hn::Set(d, 0xffff);
    hn::StoreU(low_half | hn::ShiftLeft<16>(hn::ShiftRight<kShift>(right)), d, out + x / 2);
  }
}

// A vector's pixels pick their pairs of sums from the few vectors of them that they span, which beats gathering.
void WeighAcross(const Plane<int16_t>& sums, const Plane<int32_t>& firsts, const Plane<int32_t>& pairs, uint8_t* out) {
  constexpr int kShift = AreaWeights::kBits + AreaWeights::kFractionBits;
  const Full<int32_t> d;
  const int lanes = LanesOf(d);
  const int32_t* const first_of = firsts.Row(0);
  const int32_t* const weights = pairs.Row(0);
  const auto* const two_sums = reinterpret_cast<const int32_t*>(sums.Row(0));
  const ptrdiff_t stride = pairs.stride();
  for (int x = 0, width = pairs.width(), count = pairs.height(); x < width; x += lanes) {
    const int span = first_of[x + lanes - 1] - first_of[x];
    const auto places = hn::Load(d, first_of + x) - hn::Set(d, first_of[x]);
    const auto within = hn::IndicesFromVec(d, places & hn::Set(d, lanes - 1));
    auto sum = hn::Set(d, 1 << (kShift - 1));
    for (int pair = 0; pair < count; ++pair) {
      const int32_t* const from = two_sums + first_of[x] + pair;
      auto picked = hn::TableLookupLanes(hn::LoadU(d, from), within);
      for (int further = lanes; further <= span; further += lanes)
        picked = hn::IfThenElse(places < hn::Set(d, further), picked,
                                hn::TableLookupLanes(hn::LoadU(d, from + further), within));
      sum = AddProducts(d, sum, picked, hn::Load(d, weights + pair * stride + x));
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
    : firsts_({across.count(), 1}, (across.firsts.back() - across.source_begin()) / 2),
      pairs_({across.count(), across.taps / 2 + 1}, 0),
      sums_({across.source_end() - across.source_begin(), 1}, 0) {
  for (int x = 0; x < across.count(); ++x) {
    const int first = across.firsts[x] - across.source_begin();
    firsts_(x, 0) = first / 2;
    for (int tap = 0, half = first % 2; tap < across.taps; ++tap, ++half) {
      const int16_t weight = across.weights[x * across.taps + tap];
      pairs_(x, half / 2) += half % 2 == 0 ? static_cast<uint16_t>(weight) : weight * 65536;
    }
  }
}

void AreaResampler::MakeRow(const Gray8& source, int first_row, std::span<const int16_t> down, uint8_t* out) {
  SLIDEMILL_DISPATCH(WeighDown)(source, first_row, down, sums_);
  SLIDEMILL_DISPATCH(WeighAcross)(sums_, firsts_, pairs_, out);
}

}  // namespace slidemill::cpu
#endif
