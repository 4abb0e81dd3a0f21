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
HWY_INLINE int SumOfMiddles(Samples samples, int min, int max) {
  const Full<uint16_t> d;
  constexpr uint16_t kTop = std::numeric_limits<uint16_t>::max();
  Pad(samples, kTop);
  int upper = min;
  for (int step = static_cast<int>(std::bit_floor(static_cast<unsigned>(max - min))); step > 0; step /= 2) {
    const int trial = std::min(upper + step, max);
    upper = CountBelow(samples, trial) <= samples.size() / 2 ? trial : upper;
  }
  if (samples.size() % 2 == 1 || CountBelow(samples, upper) < samples.size() / 2) return 2 * upper;
  auto lower = hn::Zero(d);
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(d)) {
    const auto values = hn::LoadU(d, &samples[i]);
    lower = hn::Max(lower, hn::IfThenElseZero(values < hn::Set(d, static_cast<uint16_t>(upper)), values));
  }
  return upper + hn::GetLane(hn::MaxOfLanes(d, lower));
}

// Powers are summed about the rounded mean, so that the central moments suffer no cancellation.
template <class Sum>
HWY_INLINE void AddPowers(Samples samples, SampleCounts& out) {
  const int64_t centre = (out.total + out.count / 2) / out.count;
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
  out.squares = static_cast<double>(squares);
  out.cubes = static_cast<double>(cubes);
  out.fourths = static_cast<double>(fourths);
}

Statistics Summarize(Samples samples, Bins bins, int edge) {
  SampleCounts counts{std::ssize(samples), std::accumulate(samples.begin(), samples.end(), int64_t{0})};
  std::tie(counts.min, counts.max) = Extremes(samples);
  counts.middle_sum = SumOfMiddles(samples, counts.min, counts.max);
  if (edge < counts.max) counts.above = counts.count - static_cast<int64_t>(CountBelow(samples, edge + 1));

  const double range_squared = 1.0 * (counts.max - counts.min) * (counts.max - counts.min);
  const bool fits_64_bits = range_squared * range_squared * static_cast<double>(samples.size()) < 0x1p62;
  fits_64_bits ? AddPowers<int64_t>(samples, counts) : AddPowers<__int128_t>(samples, counts);

  const auto bin_of = [bins](int sample) { return std::clamp((sample - bins.first) >> bins.shift, 0, 255); };
  std::array<uint32_t, 256> histogram{};
  for (const uint16_t sample : samples) ++histogram[bin_of(sample)];
  counts.histogram = {&histogram[bin_of(counts.min)], &histogram[bin_of(counts.max)] + 1};
  return FromCounts(counts);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

Statistics Summarize(std::span<uint16_t> samples, Bins bins, int edge) {
  return SLIDEMILL_DISPATCH(Summarize)(samples, bins, edge);
}

double NLog2N(uint64_t n) {
  static const std::vector<double> kSmall = [] {
    std::vector<double> table(1024);
    for (size_t i = 1; i < table.size(); ++i) table[i] = static_cast<double>(i) * std::log2(i);
    return table;
  }();
  return n < kSmall.size() ? kSmall[n] : static_cast<double>(n) * std::log2(n);
}

Statistics FromCounts(const SampleCounts& counts) {
  double information = 0;
  uint64_t collisions = 0;
  for (const uint64_t in_bin : counts.histogram) {
    information += NLog2N(in_bin);
    collisions += in_bin * in_bin;
  }

  const auto count = static_cast<double>(counts.count);
  const int64_t centre = (counts.total + counts.count / 2) / counts.count;
  const double m1 = static_cast<double>(counts.total - centre * counts.count) / count;
  const double m2 = counts.squares / count;
  const double m3 = counts.cubes / count;
  const double m4 = counts.fourths / count;
  const double variance = m2 - m1 * m1;
  const double deviation = std::sqrt(variance);
  constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
  return {
      .mean = static_cast<double>(counts.total) / count,
      .median = counts.middle_sum / 2.0,
      .min = 1.0 * counts.min,
      .max = 1.0 * counts.max,
      .deviation = deviation,
      .skewness = m2 == 0 ? kUndefined : (m3 - m1 * (3 * m2 - 2 * m1 * m1)) / (variance * deviation),
      .kurtosis = m2 == 0 ? kUndefined : (m4 - m1 * (4 * m3 - m1 * (6 * m2 - 3 * m1 * m1))) / (variance * variance) - 3,
      .entropy = (NLog2N(counts.count) - information) / count,
      .energy = static_cast<double>(collisions) / (count * count),
      .share_above = static_cast<double>(counts.above) / count};
}

}  // namespace slidemill::cpu
#endif
