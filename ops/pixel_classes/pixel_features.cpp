#include "ops/pixel_classes/pixel_features.h"

#include <fmt/core.h>

#include "core/parallel.h"
#include "kernels/cpu/gaussian.h"

namespace slidemill {
namespace {

constexpr int kCell = PixelFeatures::kCell;
constexpr std::array kSigmas{1, 2, 4, 8, 16};  // in cells
constexpr std::array kMeasures{"brightness", "red_less_green", "blue_less_red", "roughness", "darkest", "lightest"};
constexpr int kRadiusInSigmas = 2;

// Each is scaled to use most of 16 bits, which smoothing needs.
std::array<int, kMeasures.size()> MeasureCell(const Rgb& image, Point corner) {
  constexpr int kMiddle = 32768;
  std::array<int, 3> sums{};
  std::array<std::array<int, kCell>, kCell> gray{};
  for (int y = 0; y < kCell; ++y) {
    for (int c = 0; c < 3; ++c) {
      const uint8_t* row = image.channels[c].ClampedRow(corner.y + y);
      for (int x = 0; x < kCell; ++x) {
        const int value = row[std::clamp(corner.x + x, 0, image.size().width - 1)];
        sums[c] += value;
        gray[y][x] += value;
      }
    }
  }
  int roughness = 0;
  int darkest = gray[0][0];
  int lightest = darkest;
  for (int i = 0; i < kCell; ++i) {
    for (int j = 0; j < kCell; ++j) {
      if (j > 0) roughness += std::abs(gray[i][j] - gray[i][j - 1]) + std::abs(gray[j][i] - gray[j - 1][i]);
      darkest = std::min(darkest, gray[i][j]);
      lightest = std::max(lightest, gray[i][j]);
    }
  }
  const auto [red, green, blue] = sums;
  return {4 * (red + green + blue),
          kMiddle + 8 * (red - green),
          kMiddle + 8 * (blue - red),
          3 * roughness,
          64 * darkest,
          64 * lightest};
}

}  // namespace

std::vector<std::string> PixelFeatures::Names() {
  std::vector<std::string> names;
  for (const int sigma : kSigmas) {
    for (const char* measure : kMeasures) names.push_back(fmt::format("{}_{}", measure, sigma));
    names.push_back(fmt::format("slope_{}", sigma));
    if (sigma == kSigmas[0]) continue;
    for (const char* measure : kMeasures) names.push_back(fmt::format("{}_step_{}", measure, sigma));
  }
  return names;
}

// A slope looks one cell further, and a window's edge may cut a cell.
int PixelFeatures::Reach() { return (kRadiusInSigmas * kSigmas.back() + 2) * kCell; }

PixelFeatures::PixelFeatures(const Rgb& image, const Rect& domain) {
  const Size size = domain.size().ReducedBy(kCell);
  std::array<Gray16, kMeasures.size()> measures;
  for (Gray16& plane : measures) plane = Gray16(size);
  ForEachRow(size.height, [&](int y) {
    for (int x = 0; x < size.width; ++x) {
      const auto values = MeasureCell(image, domain.origin() + Point{kCell * x, kCell * y});
      for (size_t i = 0; i < values.size(); ++i) measures[i](x, y) = static_cast<uint16_t>(values[i]);
    }
  });
  for (const int sigma : kSigmas) {
    const cpu::GaussianWeights weights = cpu::MakeGaussianWeights(sigma, kRadiusInSigmas * sigma);
    for (const Gray16& plane : measures) planes_.push_back(cpu::Gaussian(plane, weights));
  }
}

// A step is the difference between two scales, which tells whether the cell stands out from its surroundings.
void PixelFeatures::Read(Point cell, std::span<float> values) const {
  const auto [x, y] = cell;
  float* next = values.data();
  const auto put = [&next](int value) { *next++ = static_cast<float>(value); };
  for (size_t first = 0; first < planes_.size(); first += kMeasures.size()) {
    for (size_t i = first; i < first + kMeasures.size(); ++i) put(planes_[i](x, y));
    const Gray16& brightness = planes_[first];
    put(std::abs(brightness(std::min(x + 1, brightness.width() - 1), y) - brightness(std::max(x - 1, 0), y)) +
        std::abs(brightness.ClampedRow(y + 1)[x] - brightness.ClampedRow(y - 1)[x]));
    if (first == 0) continue;
    for (size_t i = first; i < first + kMeasures.size(); ++i)
      put(planes_[i - kMeasures.size()](x, y) - planes_[i](x, y));
  }
}

}  // namespace slidemill
