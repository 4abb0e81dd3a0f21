#include "pipeline/survey/glass.h"

#include <algorithm>
#include <cmath>

namespace slidemill {
namespace {

int BrightnessOf(Color color) { return color[0] + color[1] + color[2]; }

// A lamp may be dim or yellow. Even the palest stain is pink or blue.
bool HasHueOfGlass(Color color) {
  const auto [red, green, blue] = color;
  return std::ranges::min(color) >= 120 && red + blue <= 2.06 * green && green <= 1.06 * red && blue <= 1.05 * red &&
         blue >= 0.78 * red;
}

struct Square {
  Square(const Rgb& pixels, const Rect& area) {
    const auto count = static_cast<double>(area.size().Area());
    for (int c = 0; c < 3; ++c) {
      int sum = 0;
      int squares = 0;
      for (int y = area.y0; y < area.y1; ++y) {
        for (const int value : std::span(pixels.channels[c].Row(y) + area.x0, area.width())) {
          sum += value;
          squares += value * value;
        }
      }
      mean[c] = static_cast<uint8_t>(std::lround(sum / count));
      variance += (squares - sum * (sum / count)) / count / 3;
    }
  }

  bool IsEven() const { return variance <= 5; }

  Color mean{};
  double variance = 0;
};

}  // namespace

void GlassCensus::Add(const Rgb& pixels, int side) {
  for (int y = 0; y + side <= pixels.size().height; y += side) {
    for (int x = 0; x + side <= pixels.size().width; x += side) {
      const Square square(pixels, Rect::At({x, y}, {side, side}));
      if (square.mean == kWhite) {
        ++white_;
        continue;
      }
      brightness_.push_back(BrightnessOf(square.mean));
      if (square.IsEven() && HasHueOfGlass(square.mean)) clear_.push_back(square.mean);
    }
  }
}

// Pure white is what scanners fill unscanned areas with, so it is the glass only where there is hardly any other.
std::optional<Color> GlassCensus::Glass(double least_share) const {
  constexpr size_t kFewestSquares = 4;
  constexpr double kDimmestOfGlass = 0.95;  // as a share of the brightest squares
  const size_t needed =
      std::max(kFewestSquares, static_cast<size_t>(least_share * static_cast<double>(brightness_.size() + white_)));
  std::vector<Color> glass;
  if (!brightness_.empty()) {
    std::vector<int> sorted = brightness_;
    const auto brightest = sorted.begin() + std::ssize(sorted) / 100;
    std::ranges::nth_element(sorted, brightest, std::greater());
    std::ranges::copy_if(clear_, std::back_inserter(glass),
                         [&](Color color) { return BrightnessOf(color) >= kDimmestOfGlass * *brightest; });
  }
  if (glass.size() < std::max(needed, white_ / 8)) return white_ >= needed ? std::optional(kWhite) : std::nullopt;

  // Under a yellow lamp, evenly pale tissue may have passed too.
  constexpr double kEvennessOfLamp = 0.975;
  std::ranges::sort(glass, std::greater(), BrightnessOf);
  const double least = kEvennessOfLamp * BrightnessOf(glass[glass.size() / 100]);
  std::erase_if(glass, [&](Color color) { return BrightnessOf(color) < least; });
  Color median{};
  for (int c = 0; c < 3; ++c) {
    const auto middle = glass.begin() + std::ssize(glass) / 2;
    std::ranges::nth_element(glass, middle, {}, [c](Color color) { return color[c]; });
    median[c] = (*middle)[c];
  }
  return median;
}

}  // namespace slidemill
