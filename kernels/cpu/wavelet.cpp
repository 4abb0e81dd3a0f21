#include "kernels/cpu/wavelet.h"

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/wavelet.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Two weighted sums of the same rows. Every pass of the transform, either way, is one of these.
void WeighTwice(const std::vector<const float*>& rows, const float* weights_a, const float* weights_b, int width,
                float* a, float* b) {
  const Full<float> d;
  const int lanes = LanesOf(d);
  for (int x = 0; x < width; x += 2 * lanes) {
    auto a0 = hn::Zero(d);
    auto a1 = a0;
    auto b0 = a0;
    auto b1 = a0;
    for (size_t k = 0; k < rows.size(); ++k) {
      const auto first = hn::LoadU(d, rows[k] + x);
      const auto second = hn::LoadU(d, rows[k] + x + lanes);
      a0 += first * hn::Set(d, weights_a[k]);
      a1 += second * hn::Set(d, weights_a[k]);
      b0 += first * hn::Set(d, weights_b[k]);
      b1 += second * hn::Set(d, weights_b[k]);
    }
    hn::StoreU(a0, d, a + x);
    hn::StoreU(a1, d, a + x + lanes);
    hn::StoreU(b0, d, b + x);
    hn::StoreU(b1, d, b + x + lanes);
  }
}

void Unzip(const float* row, int pairs, float* even, float* odd) {
  const Full<float> d;
  for (int i = 0; i < pairs; i += LanesOf(d)) {
    const auto first = hn::LoadU(d, row + 2 * i);
    const auto second = hn::LoadU(d, row + 2 * i + LanesOf(d));
#if HWY_TARGET == HWY_SCALAR
    hn::StoreU(first, d, even + i);
    hn::StoreU(second, d, odd + i);
#else
    hn::StoreU(hn::ConcatEven(d, second, first), d, even + i);
    hn::StoreU(hn::ConcatOdd(d, second, first), d, odd + i);
#endif
  }
}

void Zip(const float* even, const float* odd, int pairs, float* row) {
  const Full<float> d;
  for (int i = 0; i < pairs; i += LanesOf(d))
    hn::StoreInterleaved2(hn::LoadU(d, even + i), hn::LoadU(d, odd + i), d, row + 2 * i);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {
namespace {

int Wrapped(int index, int length) { return (index % length + length) % length; }

// One level's passes over single rows, for signals of 2 * `half` samples. Its memory is reused from row to row.
class Passes {
 public:
  Passes(const WaveletFilter& filter, int half)
      : filter_(filter),
        half_(half),
        overlap_(filter.taps() / 2 - 1),
        spare_({half + overlap_, 4}),
        rows_(filter.taps()) {
    for (int k = 0; k < filter.taps(); k += 2) {
      to_even_.insert(to_even_.end(), {filter.h[k], filter.g[k]});
      to_odd_.insert(to_odd_.end(), {filter.h[k + 1], filter.g[k + 1]});
    }
  }

  void SplitColumns(const Reals& signal, int y, float* low, float* high) {
    for (int k = 0; k < filter_.taps(); ++k) rows_[k] = signal.Row((2 * y + k) % signal.height());
    weigh_(rows_, filter_.h.data(), filter_.g.data(), 2 * half_, low, high);
  }

  void SplitRow(const float* row, float* low, float* high) {
    SLIDEMILL_DISPATCH(Unzip)(row, half_, spare_.Row(0), spare_.Row(1));
    for (const int parity : {0, 1}) {
      float* samples = spare_.Row(parity);
      for (int i = 0; i < overlap_; ++i) samples[half_ + i] = samples[i];
      for (int j = 0; j <= overlap_; ++j) rows_[2 * j + parity] = samples + j;
    }
    weigh_(rows_, filter_.h.data(), filter_.g.data(), half_, low, high);
  }

  void JoinRow(const float* low, const float* high, float* row) {
    for (const int band : {0, 1}) {
      float* samples = spare_.Row(band) + overlap_;
      std::copy_n(band == 0 ? low : high, half_, samples);
      for (int i = -1; i >= -overlap_; --i) samples[i] = samples[i + half_];
      for (int j = 0; j <= overlap_; ++j) rows_[2 * j + band] = samples - j;
    }
    weigh_(rows_, to_even_.data(), to_odd_.data(), half_, spare_.Row(2), spare_.Row(3));
    SLIDEMILL_DISPATCH(Zip)(spare_.Row(2), spare_.Row(3), half_, row);
  }

  // `joined` gives the rows of the low (0) and the high (1) half, from y - taps / 2 + 1 to y.
  template <class Joined>
  void JoinColumns(const Joined& joined, int y, Reals& signal) {
    for (int k = 0; k < filter_.taps(); ++k) rows_[k] = joined(k % 2, y - k / 2);
    weigh_(rows_, to_even_.data(), to_odd_.data(), 2 * half_, signal.Row(2 * y), signal.Row(2 * y + 1));
  }

 private:
  const WaveletFilter& filter_;
  int half_;
  int overlap_;
  Reals spare_;
  std::vector<const float*> rows_;
  std::vector<float> to_even_;
  std::vector<float> to_odd_;
  decltype(&HWY_STATIC_DISPATCH(WeighTwice)) weigh_ = SLIDEMILL_DISPATCH(WeighTwice);
};

// Adds the level's details, and returns its approximation.
Reals Split(const Reals& signal, const WaveletFilter& filter, Dimensions dimensions, std::vector<Reals>& bands) {
  const bool is_flat = dimensions == Dimensions::kOne;
  const Size size{signal.width() / 2, signal.height() / (is_flat ? 1 : 2)};
  Reals low(size);
  for (int i = 0; i < (is_flat ? 1 : 3); ++i) bands.emplace_back(size);
  Reals* details = &bands.back() - (is_flat ? 0 : 2);
  ParallelFor(size.height, kRowGrain, [&](int y0, int y1) {
    Passes passes(filter, size.width);
    Reals halves({signal.width(), 2});
    for (int y = y0; y < y1; ++y) {
      if (!is_flat) passes.SplitColumns(signal, y, halves.Row(0), halves.Row(1));
      passes.SplitRow(is_flat ? signal.Row(y) : halves.Row(0), low.Row(y), details[0].Row(y));
      if (!is_flat) passes.SplitRow(halves.Row(1), details[1].Row(y), details[2].Row(y));
    }
  });
  return low;
}

// In two dimensions, the joined rows pass through a ring that stays in cache.
Reals Join(const Reals& low, const Reals* details, const WaveletFilter& filter, Dimensions dimensions) {
  const bool is_flat = dimensions == Dimensions::kOne;
  Reals signal({2 * low.width(), low.height() * (is_flat ? 1 : 2)});
  ParallelFor(low.height(), kRowGrain, [&](int y0, int y1) {
    Passes passes(filter, low.width());
    for (int y = y0; y < y1 && is_flat; ++y) passes.JoinRow(low.Row(y), details[0].Row(y), signal.Row(y));
    if (is_flat) return;
    const int depth = filter.taps() / 2;
    Reals ring({signal.width(), 2 * depth});
    const auto joined = [&](int half, int y) { return ring.Row(2 * Wrapped(y, depth) + half); };
    for (int y = y0 - depth + 1; y < y1; ++y) {
      const int source = Wrapped(y, low.height());
      passes.JoinRow(low.Row(source), details[0].Row(source), joined(0, y));
      passes.JoinRow(details[1].Row(source), details[2].Row(source), joined(1, y));
      if (y >= y0) passes.JoinColumns(joined, y, signal);
    }
  });
  return signal;
}

}  // namespace

std::vector<Reals> Decompose(const Reals& signal, const WaveletFilter& filter, int levels, Dimensions dimensions) {
  std::vector<Reals> bands;
  Reals low = signal.Share();
  for (int level = 0; level < levels; ++level) low = Split(low, filter, dimensions, bands);
  bands.push_back(std::move(low));
  return bands;
}

Reals Recompose(std::vector<Reals> bands, const WaveletFilter& filter, Dimensions dimensions) {
  const size_t per_level = dimensions == Dimensions::kOne ? 1 : 3;
  while (bands.size() > 1) {
    const size_t first = bands.size() - 1 - per_level;
    bands[first] = Join(bands.back(), &bands[first], filter, dimensions);
    bands.resize(first + 1);
  }
  return std::move(bands[0]);
}

}  // namespace slidemill::cpu
#endif
