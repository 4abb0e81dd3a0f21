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

// Blurs row by row. Between and after the two passes, values fill 16 bits: 8-bit pixels gain 8 bits of fraction.
template <class T>
class RowBlur {
 public:
  static constexpr int kFractionBits = 16 - 8 * sizeof(T);

  RowBlur(const Plane<T>& image, const GaussianWeights& weights)
      : image_(image), weights_(weights), columns_({image.width() + 2 * radius(), 1}), rows_(2 * radius() + 1) {}

  // Calls store(x, blurred) along row y, with the blurred values in 65536ths of those 16 bits.
  template <class Store>
  HWY_INLINE void Run(int y, const Store& store) {
    const Full<uint32_t> d;
    const int width = image_.width();
    const int reach = radius();
    const uint32_t* weights = weights_.data();
    const uint32_t* columns = BlurColumns(y);
    for (int x = 0; x < width; x += LanesOf(d)) {
      auto sum = hn::LoadU(d, columns + x) * hn::Set(d, weights[0]);
      for (int k = 1; k <= reach; ++k) {
        sum += (hn::LoadU(d, columns + x - k) + hn::LoadU(d, columns + x + k)) * hn::Set(d, weights[k]);
      }
      store(x, sum);
    }
  }

 private:
  int radius() const { return static_cast<int>(weights_.size()) - 1; }

  const uint32_t* BlurColumns(int y) {
    const Full<uint32_t> d;
    const int width = image_.width();
    const int reach = radius();
    const uint32_t* weights = weights_.data();
    const T** rows = rows_.data() + reach;
    for (int k = -reach; k <= reach; ++k) rows[k] = image_.ClampedRow(y + k);
    uint32_t* columns = columns_.Row(0) + reach;
    constexpr int kDropped = 16 - kFractionBits;
    for (int x = 0; x < width; x += LanesOf(d)) {
      auto sum = LoadWide(d, rows[0] + x) * hn::Set(d, weights[0]) + hn::Set(d, 1U << (kDropped - 1));
      for (int k = 1; k <= reach; ++k) {
        sum += (LoadWide(d, rows[-k] + x) + LoadWide(d, rows[k] + x)) * hn::Set(d, weights[k]);
      }
      hn::StoreU(hn::ShiftRight<kDropped>(sum), d, columns + x);
    }
    std::fill_n(columns - reach, reach, columns[0]);
    std::fill_n(columns + width, reach, columns[width - 1]);
    return columns;
  }

  const Plane<T>& image_;
  const GaussianWeights& weights_;
  Plane<uint32_t> columns_;
  std::vector<const T*> rows_;
};

template <class T>
void GaussianRows(const Plane<T>& image, const GaussianWeights& weights, int y0, int y1, Plane<T>& out) {
  const Full<uint32_t> d;
  const Full<int32_t> signed_d;
  constexpr int kDropped = 16 + RowBlur<T>::kFractionBits;
  RowBlur<T> blur(image, weights);
  for (int y = y0; y < y1; ++y) {
    blur.Run(y, [=, row = out.Row(y)](int x, hn::Vec<decltype(d)> blurred) HWY_ATTR {
      const auto rounded = hn::ShiftRight<kDropped>(blurred + hn::Set(d, 1U << (kDropped - 1)));
      StoreNarrow(hn::BitCast(signed_d, rounded), signed_d, row + x);
    });
  }
}

// `amount` is in 1024ths and the detail in 256ths, so their product fits 31 bits.
void UnsharpRows(const Gray8& image, const GaussianWeights& weights, int amount, int y0, int y1, Gray8& out) {
  const Full<uint32_t> unsigned_d;
  const Full<int32_t> d;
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
  std::vector<double> bell(radius + 1);
  for (int k = 0; k <= radius; ++k) bell[k] = std::exp(-0.5 * k * k / (sigma * sigma));
  const double total = 2 * std::accumulate(bell.begin(), bell.end(), 0.0) - bell[0];
  GaussianWeights weights(radius + 1);
  double tail = 0;
  uint32_t given = 0;
  for (int k = radius; k > 0; --k) {
    tail += bell[k];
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
