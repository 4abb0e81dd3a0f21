#include "ops/pixel_classes/pixel_features.h"

#include <fmt/core.h>

#include <cmath>

#include "core/parallel.h"
#include "kernels/cpu/gaussian.h"

namespace slidemill {
namespace {

constexpr int kCell = PixelFeatures::kCell;
constexpr std::array kSigmas{1, 2, 4, 8, 16};  // in cells
constexpr std::array kMeasures{"brightness", "red_less_green", "blue_less_red", "roughness", "darkest", "lightest"};
constexpr std::array<size_t, 2> kMeasuresWithShape{0, 2};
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

// The slope, and the two main curvatures, which tell a ridge from a spot. Square roots round alike on every machine.
std::array<float, 3> ShapeAt(const Gray16& plane, int x, int y) {
  const int left = std::max(x - 1, 0);
  const int right = std::min(x + 1, plane.width() - 1);
  const uint16_t* above = plane.ClampedRow(y - 1);
  const uint16_t* row = plane.Row(y);
  const uint16_t* below = plane.ClampedRow(y + 1);
  const auto length = [](double a, double b) { return std::sqrt(a * a + b * b); };
  const int across = row[left] + row[right] - 2 * row[x];
  const int down = above[x] + below[x] - 2 * row[x];
  const double spread = length(across - down, (above[left] + below[right] - above[right] - below[left]) / 2.0);
  return {static_cast<float>(length(row[right] - row[left], below[x] - above[x])),
          static_cast<float>(across + down + spread), static_cast<float>(across + down - spread)};
}

}  // namespace

std::vector<std::string> PixelFeatures::Names() {
  std::vector<std::string> names;
  for (const int sigma : kSigmas) {
    for (const char* measure : kMeasures)
      names.push_back(fmt::format("{}{}_{}", measure, sigma > kSigmas[0] ? "_step" : "", sigma));
    for (const size_t measure : kMeasuresWithShape) {
      for (const char* shape : {"slope", "valley", "ridge"})
        names.push_back(fmt::format("{}_{}_{}", kMeasures[measure], shape, sigma));
    }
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

// Beyond the finest scale, a measure counts only as its step from the scale before. Its own value there would mostly
// tell how the slide is stained, which a forest learns in place of the tissue.
void PixelFeatures::Read(Point cell, std::span<float> values) const {
  const auto [x, y] = cell;
  float* next = values.data();
  for (size_t first = 0; first < planes_.size(); first += kMeasures.size()) {
    for (size_t i = first; i < first + kMeasures.size(); ++i)
      *next++ = static_cast<float>(planes_[i](x, y) - (first > 0 ? planes_[i - kMeasures.size()](x, y) : 0));
    for (const size_t measure : kMeasuresWithShape)
      next = std::ranges::copy(ShapeAt(planes_[first + measure], x, y), next).out;
  }
}

}  // namespace slidemill
