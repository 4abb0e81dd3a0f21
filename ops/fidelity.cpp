#include "ops/fidelity.h"

#include <cmath>
#include <numeric>

#include "kernels/cpu/pointwise.h"

namespace slidemill {
namespace {

constexpr int kLevels = 256;
enum Place : uint16_t { kBefore = 0, kAfter = kLevels, kSquaredError = 2 * kLevels, kSamples, kPlaces };

// Several tables, since neighbours are often equal and would wait for each other.
void CountLevels(const Gray8& image, const Rect& core, int64_t* histogram) {
  constexpr int kTables = 4;
  std::array<std::array<uint32_t, kLevels>, kTables> tables{};
  for (int y = core.y0; y < core.y1; ++y) {
    const uint8_t* pixel = image.Row(y) + core.x0;
    const uint8_t* const end = pixel + core.width();
    while (end - pixel >= kTables) {
      for (auto& table : tables) ++table[*pixel++];
    }
    while (pixel < end) ++tables[0][*pixel++];
  }
  for (const auto& table : tables)
    std::transform(table.begin(), table.end(), histogram, histogram, std::plus<int64_t>());
}

// A row's sum fits 31 bits, since no tile is wider than 16384 pixels.
void AddError(const Gray8& a, const Gray8& b, const Rect& core, StepCounts& counts) {
  for (int y = core.y0; y < core.y1; ++y) {
    const uint8_t* row_a = a.Row(y);
    const uint8_t* row_b = b.Row(y);
    int sum = 0;
    for (int x = core.x0; x < core.x1; ++x) {
      const auto error = static_cast<int16_t>(row_a[x] - row_b[x]);
      sum += error * error;
    }
    counts[kSquaredError] += sum;
  }
  counts[kSamples] += core.size().Area();
}

double Entropy(std::span<const int64_t> histogram) {
  const double total = std::accumulate(histogram.begin(), histogram.end(), 0.0);
  double bits = 0;
  for (const int64_t count : histogram) {
    const double share = static_cast<double>(count) / total;
    if (count > 0) bits -= share * std::log2(share);
  }
  return bits;
}

}  // namespace

StepCounts CompareImages(const Rgb& slide, const Value& image, const Rect& core) {
  StepCounts counts(kPlaces);
  const Gray8 before = cpu::Grayscale(slide);
  CountLevels(before, core, &counts[kBefore]);
  if (const auto* rgb = std::get_if<Rgb>(&image)) {
    CountLevels(cpu::Grayscale(*rgb), core, &counts[kAfter]);
    for (int c = 0; c < 3; ++c) AddError(slide.channels[c], rgb->channels[c], core, counts);
  } else if (const auto* gray = std::get_if<Gray8>(&image)) {
    CountLevels(*gray, core, &counts[kAfter]);
    AddError(before, *gray, core, counts);
  } else {
    const auto& mask = std::get<Mask>(image);
    for (int y = core.y0; y < core.y1; ++y) {
      for (int x = core.x0; x < core.x1; ++x) ++counts[kAfter + (mask(x, y) ? 255 : 0)];
    }
  }
  return counts;
}

int64_t PixelsCompared(const StepCounts& counts) {
  return std::accumulate(&counts[kBefore], &counts[kAfter], int64_t{0});
}

StepFigures SummarizeComparison(const StepCounts& counts) {
  const auto error = static_cast<double>(counts[kSquaredError]);
  return {{"entropy_before_bits", Entropy({&counts[kBefore], kLevels})},
          {"entropy_after_bits", Entropy({&counts[kAfter], kLevels})},
          {"psnr_db",
           error > 0 ? 10 * std::log10(255.0 * 255 * static_cast<double>(counts[kSamples]) / error) : std::nan("")}};
}

}  // namespace slidemill
