#include "kernels/cpu/texture.h"

#include <cmath>

#include "kernels/cpu/statistics.h"

namespace slidemill::cpu {
namespace {

// How often each of some whole numbers occurs.
struct Distribution {
  std::array<int64_t, 2 * kMostGrayLevels> counts{};

  int64_t Moment(int order) const {
    int64_t sum = 0;
    for (int64_t value = 0; value < std::ssize(counts); ++value)
      sum += counts[value] * (order == 1 ? value : value * value);
    return sum;
  }
  double Variance(int64_t total) const {
    const __int128_t first = Moment(1);
    return static_cast<double>(__int128_t{total} * Moment(2) - first * first) / static_cast<double>(total * total);
  }
  double Entropy(int64_t total) const {
    double information = 0;
    for (const int64_t count : counts) information += NLog2N(count);
    return (NLog2N(total) - information) / static_cast<double>(total);
  }
};

}  // namespace

// A pixel outside the object has a level of its own, so that pairs are counted without a branch.
template <class T>
PairCounts CountPairs(const Plane<T>& image, const std::vector<uint8_t>& levels, const Object& object, int distance,
                      std::vector<uint8_t>& scratch) {
  const Rect box = object.box.Grown(distance);
  scratch.assign(box.size().Area(), kMostGrayLevels);
  const auto first_cell = [&](const Run& run) { return &scratch[(run.y - box.y0) * box.width() + run.x0 - box.x0]; };
  for (const Run& run : object.runs) {
    std::transform(image.Row(run.y) + run.x0, image.Row(run.y) + run.x1, first_cell(run),
                   [&](T value) { return levels[value]; });
  }
  std::array<std::array<uint32_t, kMostGrayLevels + 1>, kMostGrayLevels> ordered{};
  const int down = distance * box.width();
  for (const Run& run : object.runs) {
    for (const uint8_t& level : std::span(first_cell(run), run.length())) {
      for (const int offset : {distance, down - distance, down, down + distance}) ++ordered[level][(&level)[offset]];
    }
  }
  PairCounts pairs{};
  uint32_t* pair = pairs.data();
  for (int a = 0; a < kMostGrayLevels; ++a) {
    for (int b = 0; b < a; ++b) *pair++ = ordered[a][b] + ordered[b][a];
    *pair++ = ordered[a][a];
  }
  return pairs;
}
template PairCounts CountPairs(const Gray8&, const std::vector<uint8_t>&, const Object&, int, std::vector<uint8_t>&);
template PairCounts CountPairs(const Gray16&, const std::vector<uint8_t>&, const Object&, int, std::vector<uint8_t>&);

Texture TextureOf(const PairCounts& pairs) {
  Distribution levels;
  Distribution sums;
  Distribution differences;
  int64_t total = 0;
  int64_t squares = 0;
  double information = 0;
  const uint32_t* pair = pairs.data();
  for (int a = 0; a < kMostGrayLevels; ++a) {
    for (int b = 0; b <= a; ++b) {
      const int64_t count = *pair++;
      if (count == 0) continue;
      total += 2 * count;
      levels.counts[a] += count;
      levels.counts[b] += count;
      sums.counts[a + b] += 2 * count;
      differences.counts[a - b] += 2 * count;
      squares += (a == b ? 4 : 2) * count * count;
      information += a == b ? NLog2N(2 * count) : 2 * NLog2N(count);
    }
  }
  double closeness = 0;
  for (int gap = 0; gap < kMostGrayLevels; ++gap)
    closeness += static_cast<double>(differences.counts[gap]) / (1 + gap * gap);

  // Without pairs, everything here is 0 / 0. With one level, so is what divides by its spread.
  const auto cells = static_cast<double>(total);
  const double entropy = (NLog2N(total) - information) / cells;
  const double level_entropy = levels.Entropy(total);
  const double shared = std::max(2 * level_entropy - entropy, 0.0);
  const __int128_t spread = __int128_t{total} * levels.Moment(2) - __int128_t{levels.Moment(1)} * levels.Moment(1);
  return {.second_moment = static_cast<double>(squares) / (cells * cells),
          .contrast = static_cast<double>(differences.Moment(2)) / cells,
          .correlation = static_cast<double>(2 * spread - __int128_t{total} * differences.Moment(2)) /
                         static_cast<double>(2 * spread),
          .variance = levels.Variance(total),
          .homogeneity = closeness / cells,
          .sum_average = static_cast<double>(sums.Moment(1)) / cells,
          .sum_variance = sums.Variance(total),
          .sum_entropy = sums.Entropy(total),
          .entropy = entropy,
          .difference_variance = differences.Variance(total),
          .difference_entropy = differences.Entropy(total),
          .information_1 = -shared / level_entropy,
          .information_2 = std::sqrt(1 - std::exp2(-2 * shared))};
}

}  // namespace slidemill::cpu
