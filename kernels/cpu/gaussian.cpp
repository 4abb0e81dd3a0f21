#include "kernels/cpu/gaussian.h"

#include <cmath>
#include <numeric>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/gaussian.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

using Wide = hn::CappedTag<uint32_t, 16>;

// Blurs row by row. Between and after the two passes, values fill 16 bits: 8-bit pixels gain 8 bits of fraction.
template <class T>
class RowBlur {
 public:
  static constexpr int kFractionBits = 16 - 8 * sizeof(T);

  RowBlur(const Plane<T>& image, const GaussianWeights& weights)
      : image_(image),
        weights_(weights),
        columns_({image.width() + 2 * radius(), 1}),
        pairs_(columns_.size()),
        rows_(2 * radius() + 1) {
    const auto weight = [&](int k) { return k > radius() ? 0 : weights[std::abs(k)] % 65536; };
    for (int k = -radius(); k <= radius(); k += 2)
      weight_pairs_.push_back(static_cast<int32_t>(weight(k) | weight(k + 1) << 16));
  }

  // Calls store(x, blurred) along row y, with the blurred values in 65536ths of those 16 bits.
  template <class Store>
  HWY_INLINE void Run(int y, const Store& store) {
    const Signed d;
    BlurColumns(y);
    PairColumns();
    const int width = image_.width();
    const int reach = radius();
    const int32_t* weights = weight_pairs_.data();
    const int32_t* pairs = pairs_.Row(0);
    // The centre's weight may not fit a signed half, and then counts for 65536 too little.
    const auto lost = hn::Set(d, weights_[0] < 32768 ? 0 : -1);
    for (int x = 0; x < width; x += kVectors * LanesOf(d)) {
      const auto at = [=](int k, int i) HWY_ATTR { return hn::LoadU(d, pairs + x + k + i * LanesOf(d)); };
      std::array<hn::Vec<Signed>, kVectors> sums;
      for (int i = 0; i < kVectors; ++i) sums[i] = (hn::ShiftLeft<16>(at(reach, i)) & lost) ^ hn::SignBit(d);
      for (int k = 0; k <= reach; ++k) {
        for (int i = 0; i < kVectors; ++i) sums[i] = AddProducts(d, sums[i], at(2 * k, i), hn::Set(d, weights[k]));
      }
      for (int i = 0; i < kVectors; ++i) store(x + i * LanesOf(d), hn::BitCast(Wide(), sums[i]));
    }
  }

 private:
  using Signed = hn::RebindToSigned<Wide>;
  // So many at once share the loading of a weight and of its rows' addresses. They fit a plane's slack.
  static constexpr int kVectors = 4;

  int radius() const { return static_cast<int>(weights_.size()) - 1; }

  void BlurColumns(int y) {
    const Wide d;
    const int width = image_.width();
    const int reach = radius();
    const uint32_t* weights = weights_.data();
    const T** rows = rows_.data() + reach;
    for (int k = -reach; k <= reach; ++k) rows[k] = image_.ClampedRow(y + k);
    uint32_t* columns = columns_.Row(0) + reach;
    constexpr int kDropped = 16 - kFractionBits;
    for (int x = 0; x < width; x += kVectors * LanesOf(d)) {
      const auto at = [=](int k, int i) HWY_ATTR { return LoadWide(d, rows[k] + x + i * LanesOf(d)); };
      std::array<hn::Vec<Wide>, kVectors> sums;
      for (int i = 0; i < kVectors; ++i) sums[i] = at(0, i) * hn::Set(d, weights[0]) + hn::Set(d, 1U << (kDropped - 1));
      for (int k = 1; k <= reach; ++k) {
        for (int i = 0; i < kVectors; ++i) sums[i] += (at(-k, i) + at(k, i)) * hn::Set(d, weights[k]);
      }
      for (int i = 0; i < kVectors; ++i) hn::StoreU(hn::ShiftRight<kDropped>(sums[i]), d, columns + x + i * LanesOf(d));
    }
    std::fill_n(columns - reach, reach, columns[0]);
    std::fill_n(columns + width, reach, columns[width - 1]);
  }

  void PairColumns() {
    const Wide d;
    const uint32_t* columns = columns_.Row(0);
    int32_t* pairs = pairs_.Row(0);
    for (int x = 0, width = columns_.width(); x < width; x += LanesOf(d)) {
      const auto both = hn::Load(d, columns + x) | hn::ShiftLeft<16>(hn::LoadU(d, columns + x + 1));
      hn::Store(hn::BitCast(Signed(), both ^ hn::Set(d, 0x80008000)), Signed(), pairs + x);
    }
  }

  const Plane<T>& image_;
  const GaussianWeights& weights_;
  Plane<uint32_t> columns_;
  Plane<int32_t> pairs_;  // each column and the next, less 32768, so that one instruction weighs both
  std::vector<int32_t> weight_pairs_;
  std::vector<const T*> rows_;
};

template <class T>
void GaussianRows(const Plane<T>& image, const GaussianWeights& weights, int y0, int y1, Plane<T>& out) {
  const Wide d;
  const hn::RebindToSigned<Wide> signed_d;
  constexpr int kDropped = 16 + RowBlur<T>::kFractionBits;
  RowBlur<T> blur(image, weights);
  for (int y = y0; y < y1; ++y) {
    blur.Run(y, [=, row = out.Row(y)](int x, hn::Vec<decltype(d)> blurred) HWY_ATTR {
      const auto rounded = hn::ShiftRight<kDropped>(blurred + hn::Set(d, 1U << (kDropped - 1)));
      StoreNarrow(hn::BitCast(signed_d, rounded), signed_d, row + x);
    });
  }
}

#if HWY_TARGET != HWY_SCALAR
// The same bytes as UnsharpRows for three taps, in lanes of 16 bits. A blur is then the pixel plus the outer weight
// times its second difference. Values are in 256ths, less 32768.
void UnsharpRowsOf3(const Gray8& image, int weight, int amount, int y0, int y1, Gray8& out) {
  const Full<int16_t> d;
  const hn::Repartition<int32_t, decltype(d)> wide;
  const auto constant = [d](int value) HWY_ATTR { return hn::Set(d, static_cast<int16_t>(value)); };
  const auto scaled = [=](hn::Vec<decltype(d)> pixels) HWY_ATTR { return hn::ShiftLeft<8>(pixels) ^ constant(-32768); };
  const int width = image.width();
  Plane<int16_t> blurred({width, 1});
  int16_t* const columns = blurred.Row(0);
  for (int y = y0; y < y1; ++y) {
    const uint8_t* above = image.ClampedRow(y - 1);
    const uint8_t* row = image.Row(y);
    const uint8_t* below = image.ClampedRow(y + 1);
    for (int x = 0; x < width; x += LanesOf(d)) {
      const auto pixels = LoadWide(d, row + x);
      const auto bend = LoadWide(d, above + x) + LoadWide(d, below + x) - pixels - pixels;
      hn::Store(
          scaled(pixels) + bend * constant(weight >> 8) + hn::MulFixedPoint15(bend, constant((weight & 255) << 7)), d,
          columns + x);
    }
    columns[-1] = columns[0];
    columns[width] = columns[width - 1];
    // The weight times the fall to the next pixel, for every second pixel from x on.
    const auto falls = [=](int x) HWY_ATTR {
      return AddProducts(wide, hn::Zero(wide), hn::BitCast(wide, hn::LoadU(d, columns + x)),
                         hn::Set(wide, weight - 65536 * weight));
    };
    uint8_t* const sharp = out.Row(y);
    for (int x = 0; x < width; x += LanesOf(d)) {
      const auto half = hn::Set(wide, 1 << 15);
      const auto even = hn::BitCast(d, hn::ShiftRight<16>(falls(x - 1) - falls(x) + half));
      const auto odd = hn::BitCast(d, falls(x) - falls(x + 1) + half);
      const auto pixels = LoadWide(d, row + x);
      const auto detail = hn::SaturatedSub(scaled(pixels), hn::Load(d, columns + x) + hn::OddEven(odd, even));
      StoreNarrow(pixels + hn::ShiftRight<2>(hn::MulHigh(detail, constant(amount)) + constant(2)), d, sharp + x);
    }
  }
}
#endif

// `amount` is in 1024ths and the detail in 256ths, so their product fits 31 bits.
void UnsharpRows(const Gray8& image, const GaussianWeights& weights, int amount, int y0, int y1, Gray8& out) {
#if HWY_TARGET != HWY_SCALAR
  // From an amount of one on, a detail that overflows 16 bits also takes the result out of range.
  if (weights.size() == 2 && amount >= 1024)
    return UnsharpRowsOf3(image, static_cast<int>(weights[1]), amount, y0, y1, out);
#endif
  const Wide unsigned_d;
  const hn::RebindToSigned<Wide> d;
  RowBlur<uint8_t> blur(image, weights);
  for (int y = y0; y < y1; ++y) {
    blur.Run(y, [=, in = image.Row(y), row = out.Row(y)](int x, hn::Vec<decltype(unsigned_d)> blurred) HWY_ATTR {
      const auto pixels = LoadWide(d, in + x);
      const auto smooth = hn::BitCast(d, hn::ShiftRight<16>(blurred + hn::Set(unsigned_d, 1U << 15)));
      const auto boost = (hn::ShiftLeft<8>(pixels) - smooth) * hn::Set(d, amount);
      StoreNarrow(pixels + hn::ShiftRight<18>(boost + hn::Set(d, 1 << 17)), d, row + x);
    });
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

// Rounding the running sum, rather than each weight, keeps the error at an edge below one 65536th.
GaussianWeights MakeGaussianWeights(double sigma, int radius) {
  std::vector<double> wake_up(radius + 1);
  for (int k = 0; k <= radius; ++k) wake_up[k] = std::exp(-0.5 * k * k / (sigma * sigma));
  const double total = 2 * std::accumulate(wake_up.begin(), wake_up.end(), 0.0) - wake_up[0];
  GaussianWeights weights(radius + 1);
  double tail = 0;
  uint32_t given = 0;
  for (int k = radius; k > 0; --k) {
    tail += wake_up[k];
    weights[k] = static_cast<uint32_t>(std::lround(65536 * tail / total)) - given;
    given += weights[k];
  }
  weights[0] = 65536 - 2 * given;
  return weights;
}

template <class T>
Plane<T> Gaussian(const Plane<T>& image, const GaussianWeights& weights) {
  const auto rows = SLIDEMILL_DISPATCH(GaussianRows<T>);
  Plane<T> out(image.size());
  ParallelFor(out.height(), kRowGrain, [&](int y0, int y1) { rows(image, weights, y0, y1, out); });
  return out;
}
template Gray8 Gaussian(const Gray8&, const GaussianWeights&);
template Gray16 Gaussian(const Gray16&, const GaussianWeights&);

Gray8 UnsharpMask(const Gray8& image, const GaussianWeights& weights, double amount) {
  const auto rows = SLIDEMILL_DISPATCH(UnsharpRows);
  const int fixed_amount = FixedAmount(amount);
  Gray8 out(image.size());
  ParallelFor(out.height(), kRowGrain, [&](int y0, int y1) { rows(image, weights, fixed_amount, y0, y1, out); });
  return out;
}

}  // namespace slidemill::cpu
#endif
