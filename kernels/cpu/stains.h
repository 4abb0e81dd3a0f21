// Colour deconvolution (Ruifrok and Johnston), through integer tables.
#pragma once

#include <array>
#include <optional>

#include "core/image.h"
#include "core/labels.h"

namespace slidemill::cpu {

// A stain's density is stored as kDensityZero + kDensitySteps * density.
inline constexpr int kDensitySteps = 1024;
inline constexpr int kDensityZero = 32768;

using Vector3 = std::array<double, 3>;

inline double Dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline Vector3 Sum(const Vector3& a, double of_a, const Vector3& b, double of_b) {
  return {a[0] * of_a + b[0] * of_b, a[1] * of_a + b[1] * of_b, a[2] * of_a + b[2] * of_b};
}
Vector3 Normalized(const Vector3& a);

double OpticalDensity(int value);

// The weights of the red, green and blue optical densities that give stain `index`. The vectors need not be
// normalised, and the third is their cross product if only two are given. Nothing, if they are so nearly
// dependent that densities would not fit 16 bits.
std::optional<Vector3> UnmixingWeights(std::span<const Vector3> stains, int index);

// Each channel's share of the stored value, with this many more bits.
inline constexpr int kDensityFractionBits = 12;
using DensityTables = std::array<std::array<int32_t, 256>, 3>;
DensityTables MakeDensityTables(const Vector3& weights, double of_glass);

// Less the density `of_glass`, and clamped to 16 bits. With `under`, only the pixels of those objects are computed,
// and the others hold anything.
Gray16 StainDensity(const Rgb& image, const Vector3& weights, const Objects* under, double of_glass = 0);

}  // namespace slidemill::cpu
