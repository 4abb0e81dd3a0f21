#include "kernels/cpu/statistics.h"

#include <bit>
#include <cmath>
#include <limits>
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

HWY_INLINE void FindExtremes(Samples samples, SampleCounts& out) {
  const Full<uint16_t> d;
  Pad(samples, samples[0]);
  auto low = hn::Set(d, samples[0]);
  auto high = low;
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(d)) {
    low = hn::Min(low, hn::LoadU(d, &samples[i]));
    high = hn::Max(high, hn::LoadU(d, &samples[i]));
  }
  out.min = hn::GetLane(hn::MinOfLanes(d, low));
  out.max = hn::GetLane(hn::MaxOfLanes(d, high));
}

HWY_INLINE int64_t Total(Samples samples) {
  const Full<uint32_t> d;
  constexpr size_t kMostAtOnce = 1 << 16;
  Pad(samples, 0);
  int64_t total = 0;
  for (size_t first = 0; first < samples.size(); first += kMostAtOnce) {
    auto sums = hn::Zero(d);
    for (size_t i = first; i < std::min(first + kMostAtOnce, samples.size()); i += hn::Lanes(d)) {
      sums += LoadWide(d, &samples[i]);
    }
    total += hn::GetLane(hn::SumOfLanes(d, sums));
  }
  return total;
}

// The padding must be 65535.
HWY_INLINE size_t CountBelow(Samples samples, int bound) {
  const Full<uint16_t> d;
  size_t count = 0;
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(d)) {
    count += std::popcount(BitsOf(d, hn::LoadU(d, &samples[i]) < hn::Set(d, static_cast<uint16_t>(bound))));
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

// Exact while the sums fit 53 bits.
HWY_INLINE void AddSmallPowers(Samples samples, int centre, SampleCounts& out) {
  const hn::CappedTag<double, Gray16::kSlack> d;
  const hn::Rebind<int32_t, decltype(d)> whole;
  Pad(samples, static_cast<uint16_t>(centre));
  auto squares = hn::Zero(d);
  auto cubes = squares;
  auto fourths = squares;
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(d)) {
    const auto offset = hn::PromoteTo(d, LoadWide(whole, &samples[i]) - hn::Set(whole, centre));
    const auto square = offset * offset;
    squares += square;
    cubes += square * offset;
    fourths += square * square;
  }
  out.squares = hn::GetLane(hn::SumOfLanes(d, squares));
  out.cubes = hn::GetLane(hn::SumOfLanes(d, cubes));
  out.fourths = hn::GetLane(hn::SumOfLanes(d, fourths));
}

// Powers are summed about the rounded mean, so that the central moments suffer no cancellation.
HWY_INLINE void AddPowers(Samples samples, SampleCounts& out) {
  const auto centre = static_cast<int>((out.total + out.count / 2) / out.count);
  AddSmallPowers(samples, centre, out);
  if (out.fourths < 0x1p53) return;
  __int128_t squares = 0;
  __int128_t cubes = 0;
  __int128_t fourths = 0;
  for (const uint16_t sample : samples) {
    const int64_t offset = sample - centre;
    const int64_t square = offset * offset;
    squares += square;
    cubes += __int128_t{square} * offset;
    fourths += __int128_t{square} * square;
  }
  out.squares = static_cast<double>(squares);
  out.cubes = static_cast<double>(cubes);
  out.fourths = static_cast<double>(fourths);
}

using Histogram = std::array<uint32_t, 256>;

// Turns the samples into their bins. Returns those that hold several, which it moves to the histogram's front.
HWY_INLINE std::span<uint32_t> CountBins(Samples samples, Bins bins, const SampleCounts& counts, Histogram& histogram) {
  const Full<uint16_t> narrow;
  for (size_t i = 0; i < samples.size(); i += hn::Lanes(narrow)) {
    const auto above =
        hn::SaturatedSub(hn::LoadU(narrow, &samples[i]), hn::Set(narrow, static_cast<uint16_t>(bins.first)));
    hn::StoreU(hn::Min(hn::ShiftRightSame(above, bins.shift), hn::Set(narrow, 255)), narrow, &samples[i]);
  }
  for (const uint16_t bin : samples) ++histogram[bin];

  const auto bin_of = [bins](int sample) { return std::clamp((sample - bins.first) >> bins.shift, 0, 255); };
  size_t kept = 0;
  for (int bin = bin_of(counts.min), last = bin_of(counts.max); bin <= last; ++bin) {
    const uint32_t held = histogram[bin];
    histogram[kept] = held;
    kept += held > 1 ? 1 : 0;
  }
  return std::span(histogram).first(kept);
}

Statistics Summarize(Samples samples, Bins bins, int edge) {
  SampleCounts counts{std::ssize(samples), Total(samples)};
  FindExtremes(samples, counts);
  counts.middle_sum = SumOfMiddles(samples, counts.min, counts.max);
  if (edge < counts.max) counts.above = counts.count - static_cast<int64_t>(CountBelow(samples, edge + 1));
  AddPowers(samples, counts);
  Histogram histogram{};
  auto collisions = static_cast<uint64_t>(counts.count);
  for (const uint64_t in_bin : CountBins(samples, bins, counts, histogram)) {
    counts.information += NLog2N(in_bin);
    collisions += in_bin * (in_bin - 1);
  }
  counts.collisions = static_cast<double>(collisions);
  return FromCounts(counts);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {
namespace {

const auto kSmallNLog2N = [] {
  std::array<double, 1024> table{};
  for (size_t i = 1; i < table.size(); ++i) table[i] = static_cast<double>(i) * std::log2(i);
  return table;
}();

}  // namespace

Statistics Summarize(std::span<uint16_t> samples, Bins bins, int edge) {
  return SLIDEMILL_DISPATCH(Summarize)(samples, bins, edge);
}

double NLog2N(uint64_t n) { return n < kSmallNLog2N.size() ? kSmallNLog2N[n] : static_cast<double>(n) * std::log2(n); }

Statistics FromCounts(const SampleCounts& counts) {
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
      .entropy = (NLog2N(counts.count) - counts.information) / count,
      .energy = counts.collisions / (count * count),
      .share_above = static_cast<double>(counts.above) / count};
}

}  // namespace slidemill::cpu
#endif
