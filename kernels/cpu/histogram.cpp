#include "kernels/cpu/histogram.h"

#include <algorithm>
#include <array>

namespace slidemill::cpu {
namespace {

int ValueOfRank(const ValueCounts& counts, int64_t rank) {
  auto entry = counts.begin();
  for (; rank >= entry->count; ++entry) rank -= entry->count;
  return entry->value;
}

void AddPowersOf(const ValueCounts& counts, SampleCounts& sums) {
  const int64_t centre = (sums.total + sums.count / 2) / sums.count;
  std::array<__int128_t, 5> powers{};
  for (const ValueCount& entry : counts) {
    __int128_t term = entry.count;
    for (__int128_t& power : powers) {
      power += term;
      term *= entry.value - centre;
    }
  }
  sums.squares = static_cast<double>(powers[2]);
  sums.cubes = static_cast<double>(powers[3]);
  sums.fourths = static_cast<double>(powers[4]);
}

}  // namespace

ValueCounts CountValues(std::span<const uint16_t> samples) {
  ValueCounts counts;
  if (samples.empty()) return counts;
  const auto [least, most] = std::ranges::minmax(samples);
  std::vector<uint32_t> by_value(most - least + 1);
  for (const uint16_t sample : samples) ++by_value[sample - least];
  for (int value = least; value <= most; ++value) {
    if (by_value[value - least] > 0) counts.push_back({value, by_value[value - least]});
  }
  return counts;
}

void AddUpEqualValues(ValueCounts& counts) {
  std::ranges::sort(counts, {}, [](const ValueCount& entry) -> int { return entry.value; });
  size_t kept = 0;
  for (const ValueCount entry : counts) {
    if (kept > 0 && counts[kept - 1].value == entry.value) {
      counts[kept - 1].count += entry.count;
    } else {
      counts[kept++] = entry;
    }
  }
  counts.resize(kept);
}

Statistics SummarizeCounts(const ValueCounts& counts, Bins bins, int edge) {
  SampleCounts sums{.min = static_cast<int>(counts.front().value), .max = static_cast<int>(counts.back().value)};
  std::array<uint64_t, 256> by_bin{};
  for (const ValueCount& entry : counts) {
    const int value = entry.value;
    sums.count += entry.count;
    sums.total += int64_t{entry.count} * value;
    if (value > edge) sums.above += entry.count;
    by_bin[std::clamp((value - bins.first) >> bins.shift, 0, 255)] += entry.count;
  }
  sums.middle_sum = ValueOfRank(counts, (sums.count - 1) / 2) + ValueOfRank(counts, sums.count / 2);
  AddPowersOf(counts, sums);

  __uint128_t collisions = 0;
  for (const uint64_t in_bin : by_bin) {
    sums.information += NLog2N(in_bin);
    collisions += __uint128_t{in_bin} * in_bin;
  }
  sums.collisions = static_cast<double>(collisions);
  return FromCounts(sums);
}

}  // namespace slidemill::cpu
