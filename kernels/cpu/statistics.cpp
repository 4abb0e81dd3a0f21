#include "kernels/cpu/statistics.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/statistics.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

using Samples = std::span<uint16_t>;

// Fills the last vector's spare lanes, so that loops can take whole vectors.
HWY_INLINE void Pad(Samples samples, uint16_t value) {
  const Full<uint16_t> d;
  hn::StoreU(hn::Set(d, value), d, samples.data() + samples.size());
}

HWY_INLINE std::pair<int, int> Extremes(Samples samples) {
  const Full<uint16_t> d;
  Pad(samples, samples[0]);
  auto low = hn::Set(d, samples[0]);
  auto high = low;
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(d)) {
    low = hn::Min(low, hn::LoadU(d, &samples[i]));
    high = hn::Max(high, hn::LoadU(d, &samples[i]));
  }
  return {hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))};
}

// The padding must be 65535.
HWY_INLINE size_t CountBelow(Samples samples, int bound) {
  const Full<uint16_t> d;
  size_t count = 0;
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(d)) {
    count += hn::CountTrue(d, hn::LoadU(d, &samples[i]) < hn::Set(d, static_cast<uint16_t>(bound)));
  }
  return count;
}

// Bisects the range of values, which needs no sorting and no unpredictable branch.
HWY_INLINE double Median(Samples samples, int min, int max) {
  const Full<uint16_t> d;
  constexpr uint16_t kTop = std::numeric_limits<uint16_t>::max();
  Pad(samples, kTop);
  int upper = min;
  for (int step = static_cast<int>(std::bit_floor(static_cast<unsigned>(max - min))); step > 0; step /= 2) {
    const int trial = std::min(upper + step, max);
    upper = CountBelow(samples, trial) <= samples.size() / 2 ? trial : upper;
  }
  if (samples.size() % 2 == 1 || CountBelow(samples, upper) < samples.size() / 2) return upper;
  auto lower = hn::Zero(d);
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(d)) {
    const auto values = hn::LoadU(d, &samples[i]);
    lower = hn::Max(lower, hn::IfThenElseZero(values < hn::Set(d, static_cast<uint16_t>(upper)), values));
  }
  return (upper + hn::GetLane(hn::MaxOfLanes(d, lower))) / 2.0;
}

// Powers are summed about the rounded mean, so that the central moments suffer no cancellation.
template <class Sum>
HWY_INLINE void AddMoments(Samples samples, Statistics& out) {
  const auto count = static_cast<double>(samples.size());
  const int64_t total = std::accumulate(samples.begin(), samples.end(), int64_t{0});
  const int64_t centre = (total + std::ssize(samples) / 2) / std::ssize(samples);
  Sum squares = 0;
  Sum cubes = 0;
  Sum fourths = 0;
  for (const uint16_t sample : samples) {
    const int64_t offset = sample - centre;
    const Sum square = offset * offset;
    squares += square;
    cubes += square * offset;
    fourths += square * square;
  }
  const double m1 = static_cast<double>(total - centre * std::ssize(samples)) / count;
  const double m2 = static_cast<double>(squares) / count;
  const double m3 = static_cast<double>(cubes) / count;
  const double m4 = static_cast<double>(fourths) / count;
  const double variance = m2 - m1 * m1;
  constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
  out.mean = static_cast<double>(total) / count;
  out.deviation = std::sqrt(variance);
  out.skewness = squares == 0 ? kUndefined : (m3 - m1 * (3 * m2 - 2 * m1 * m1)) / (variance * out.deviation);
  out.kurtosis =
      squares == 0 ? kUndefined : (m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1))) / (variance * variance) - 3;
}

HWY_INLINE void AddHistogram(Samples samples, int min, int max, Bins bins, const double* n_log_n, size_t table_size,
                             Statistics& out) {
  const auto bin_of = [bins](int sample) { return std::clamp((sample - bins.first) >> bins.shift, 0, 255); };
  const auto weigh = [=](size_t n) { return n < table_size ? n_log_n[n] : static_cast<double>(n) * std::log2(n); };
  std::array<uint32_t, 256> counts{};
  for (const uint16_t sample : samples) ++counts[bin_of(sample)];
  double information = 0;
  uint64_t collisions = 0;
  for (int bin = bin_of(min); bin <= bin_of(max); ++bin) {
    information += weigh(counts[bin]);
    collisions += uint64_t{counts[bin]} * counts[bin];
  }
  const auto count = static_cast<double>(samples.size());
  out.entropy = (weigh(samples.size()) - information) / count;
  out.energy = static_cast<double>(collisions) / (count * count);
}

Statistics Summarize(Samples samples, Bins bins, const std::vector<double>& n_log_n) {
  const auto [min, max] = Extremes(samples);
  Statistics out{};
  out.min = min;
  out.max = max;
  out.median = Median(samples, min, max);
  const double range_squared = (out.max - out.min) * (out.max - out.min);
  const bool fits_64_bits = range_squared * range_squared * static_cast<double>(samples.size()) < 0x1p62;
  fits_64_bits ? AddMoments<int64_t>(samples, out) : AddMoments<__int128_t>(samples, out);
  AddHistogram(samples, min, max, bins, n_log_n.data(), n_log_n.size(), out);
  return out;
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

Statistics Summarize(std::span<uint16_t> samples, Bins bins) {
  static const std::vector<double> kNLogN = [] {
    std::vector<double> table(1024);
    for (size_t n = 1; n < table.size(); ++n) table[n] = static_cast<double>(n) * std::log2(n);
    return table;
  }();
  return SLIDEMILL_DISPATCH(Summarize)(samples, bins, kNLogN);
}

}  // namespace slidemill::cpu
#endif
