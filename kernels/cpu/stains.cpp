#include "kernels/cpu/stains.h"

#include <cmath>

#include "core/parallel.h"

namespace slidemill::cpu {
namespace {

constexpr int kRunsAhead = 16;

Vector3 Divided(const Vector3& a, double by) { return {a[0] / by, a[1] / by, a[2] / by}; }

Vector3 Cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// Three scalar look-ups are faster than a vector's gathers.
void Convert(const DensityTables& tables, const Rgb& image, const Run& run, Gray16& out) {
  const uint8_t* red = image.channels[0].Row(run.y);
  const uint8_t* green = image.channels[1].Row(run.y);
  const uint8_t* blue = image.channels[2].Row(run.y);
  uint16_t* row = out.Row(run.y);
  for (int x = run.x0; x < run.x1; ++x) {
    row[x] = static_cast<uint16_t>(
        std::clamp((tables[0][red[x]] + tables[1][green[x]] + tables[2][blue[x]]) >> kDensityFractionBits, 0, 65535));
  }
}

}  // namespace

Vector3 Normalized(const Vector3& a) { return Divided(a, std::sqrt(Dot(a, a))); }

double OpticalDensity(int value) { return -std::log10(std::max(value, 1) / 255.0); }

std::optional<Vector3> UnmixingWeights(std::span<const Vector3> stains, int index) {
  const std::array<Vector3, 3> basis{Normalized(stains[0]), Normalized(stains[1]),
                                     Normalized(stains.size() > 2 ? stains[2] : Cross(stains[0], stains[1]))};
  const Vector3 normal = Cross(basis[(index + 1) % 3], basis[(index + 2) % 3]);
  const Vector3 weights = Divided(normal, Dot(normal, basis[index]));
  const double largest = OpticalDensity(0) * (std::abs(weights[0]) + std::abs(weights[1]) + std::abs(weights[2]));
  if (largest * kDensitySteps < kDensityZero - 1) return weights;  // false for NaN too
  return std::nullopt;
}

DensityTables MakeDensityTables(const Vector3& weights, double of_glass) {
  constexpr int kOne = 1 << kDensityFractionBits;
  DensityTables tables{};
  for (int value = 0; value < 256; ++value) {
    for (int c = 0; c < 3; ++c) {
      tables[c][value] = static_cast<int32_t>(std::lround(weights[c] * OpticalDensity(value) * kDensitySteps * kOne));
    }
    tables[0][value] += static_cast<int32_t>(std::lround((kDensityZero - of_glass * kDensitySteps + 0.5) * kOne));
  }
  return tables;
}

Gray16 StainDensity(const Rgb& image, const Vector3& weights, const Objects* under, double of_glass) {
  const DensityTables tables = MakeDensityTables(weights, of_glass);
  Gray16 out(image.size());
  if (under == nullptr) {
    ForEachRow(out.height(), [&](int y) { Convert(tables, image, {y, 0, out.width(), 0}, out); });
  } else {
    ParallelFor(static_cast<int>(under->runs.size()), 4096, [&](int first, int last) {
      for (int i = first; i < last; ++i) {
        const Run& ahead = under->runs[std::min(i + kRunsAhead, last - 1)];
        for (const int x : {ahead.x0, ahead.x1}) {
          for (const Gray8& channel : image.channels) Prefetch(channel, x, ahead.y);
          Prefetch(out, x, ahead.y);
        }
        Convert(tables, image, under->runs[i], out);
      }
    });
  }
  return out;
}

}  // namespace slidemill::cpu
