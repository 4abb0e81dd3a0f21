#include "pipeline/survey/stain_kind.h"

#include <cmath>
#include <numeric>

namespace slidemill {

// The hue lies in the shares of the absorbance, which do not change with the section's thickness. Eosin, and
// haematoxylin beside it, absorb green most. DAB absorbs blue most, and haematoxylin alone red and green alike.
StainCensus::Hue StainCensus::HueOf(Color color) {
  static const auto kAbsorbances = [] {
    std::array<float, 256> table{};
    for (int level = 0; level < 256; ++level) table[level] = std::log(255.0F / static_cast<float>(std::max(level, 1)));
    return table;
  }();
  const auto [least, most] = std::ranges::minmax(color);
  if ((color[0] + color[1] + color[2] < 210 && least < 45) || (most < 128 && most - least < 4)) return kDark;
  const float red = kAbsorbances[color[0]];
  const float green = kAbsorbances[color[1]];
  const float blue = kAbsorbances[color[2]];
  const float sum = red + green + blue;
  if (std::max({red, green, blue}) < 0.2F) return kGlass;
  if (least < 15) return kOther;
  if (green - red > 0.03F * sum && green - blue > 0.02F * sum) return kPink;
  if (blue > 1.1F * green && green > red) return kBrown;
  if (red - green > 0.15F * sum) return kCyan;
  return red > 1.05F * blue && green > blue ? kBlue : kOther;
}

// Under a dim or tinted lamp, the pixels are first brightened to what a usual one would give.
void StainCensus::Add(const Rgb& pixels, Color glass) {
  constexpr int kStep = 2;
  constexpr int kDimmestUsualGlass = 235;
  std::array<std::array<uint8_t, 256>, 3> lit{};
  for (int c = 0; c < 3; ++c) {
    for (int level = 0; level < 256; ++level)
      lit[c][level] = static_cast<uint8_t>(std::clamp(level * kDimmestUsualGlass / glass[c], level, 255));
  }
  for (int y = 0; y < pixels.size().height; y += kStep) {
    for (int x = 0; x < pixels.size().width; x += kStep) {
      const auto [red, green, blue] = pixels.At(x, y);
      ++counts_[HueOf({lit[0][red], lit[1][green], lit[2][blue]})];
    }
  }
}

void StainCensus::Add(const StainCensus& other) {
  std::ranges::transform(counts_, other.counts_, counts_.begin(), std::plus());
}

// A marker's negative control has no brown, and is still the stain that a pipeline for H-DAB expects.
std::string StainCensus::Verdict() const {
  const int64_t all = std::accumulate(counts_.begin(), counts_.end(), int64_t{0});
  const int64_t stained = all - counts_[kGlass] - counts_[kDark];
  const int64_t of_brightfield = counts_[kPink] + counts_[kBrown] + counts_[kBlue];
  if (2 * counts_[kDark] > all && 10 * of_brightfield < all) return "fluorescence";
  if (stained == 0) return {};
  if (5 * counts_[kCyan] > stained || 4 * of_brightfield < stained) return "other";
  return 4 * counts_[kPink] > of_brightfield && counts_[kPink] > counts_[kBrown] ? "he" : "hdab";
}

}  // namespace slidemill
