#include "core/units.h"

#include <fmt/core.h>

#include <array>
#include <cassert>
#include <cmath>
#include <utility>

#include "core/text.h"

namespace slidemill {
namespace {

struct Spelling {
  std::string_view suffix;
  Unit unit;
  double multiple = 1;
};

// The first spelling of each unit is the one we print. The micro sign and the Greek mu look alike.
constexpr std::array<Spelling, 16> kSpellings{{
    {"", Unit::kNone},
    {"px", Unit::kPixels},
    {"um", Unit::kMicrons},
    {"\u00b5m", Unit::kMicrons},
    {"\u03bcm", Unit::kMicrons},
    {"px2", Unit::kSquarePixels},
    {"px\u00b2", Unit::kSquarePixels},
    {"um2", Unit::kSquareMicrons},
    {"um\u00b2", Unit::kSquareMicrons},
    {"\u00b5m2", Unit::kSquareMicrons},
    {"\u03bcm2", Unit::kSquareMicrons},
    {"\u00b5m\u00b2", Unit::kSquareMicrons},
    {"\u03bcm\u00b2", Unit::kSquareMicrons},
    {"mm", Unit::kMicrons, 1e3},
    {"mm2", Unit::kSquareMicrons, 1e6},
    {"mm\u00b2", Unit::kSquareMicrons, 1e6},
}};

std::optional<double> NumberBefore(std::string_view suffix, std::string_view text) {
  if (!text.ends_with(suffix)) return std::nullopt;
  return ParseNumber(text.substr(0, text.size() - suffix.size()));
}

// An overlap of less than this, in level-0 pixels, is a rounding error or too thin for an outline in hundredths.
constexpr double kSliver = 0.02;

int Floor(double value) { return static_cast<int>(std::floor(value)); }
int Ceil(double value) { return static_cast<int>(std::ceil(value)); }

}  // namespace

std::optional<Quantity> ParseQuantity(std::string_view text) {
  for (const auto& [suffix, unit, multiple] : kSpellings) {
    if (const auto value = NumberBefore(suffix, Trim(text))) return Quantity{*value * multiple, unit};
  }
  return std::nullopt;
}

std::string ToString(const Quantity& quantity) {
  const auto* spelling = std::ranges::find(kSpellings, quantity.unit, &Spelling::unit);
  const std::string text = fmt::format("{}{}", quantity.value, spelling->suffix);
  return quantity.pixels_without_scale ? fmt::format("{} or {}px", text, *quantity.pixels_without_scale) : text;
}

std::optional<int64_t> ParseByteCount(std::string_view text) {
  const std::string lower = Lowercase(Trim(text));
  double multiple = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    for (const std::string& suffix : {prefix, prefix + "b", prefix + "ib"}) {
      const double bytes = NumberBefore(suffix, lower).value_or(0) * multiple;
      if (bytes >= 1 && bytes < 0x1p62) return static_cast<int64_t>(bytes);
    }
    multiple *= 1024;
  }
  return std::nullopt;
}

Rect Scale::ToLevel0(const Rect& area) const {
  const Rect touched{Floor(area.x0 * factor + kSliver / 2), Floor(area.y0 * factor + kSliver / 2),
                     Ceil(area.x1 * factor - kSliver / 2), Ceil(area.y1 * factor - kSliver / 2)};
  return touched.Intersection(Rect::Of(level0));
}

Rect Scale::FromLevel0(const Rect& area) const {
  return {Floor((area.x0 + kSliver) / factor), Floor((area.y0 + kSliver) / factor), Ceil((area.x1 - kSliver) / factor),
          Ceil((area.y1 - kSliver) / factor)};
}

double Scale::ToPixels(const Quantity& quantity) const {
  if (!quantity.IsInMicrons()) return quantity.value;
  if (!level0_mpp && quantity.pixels_without_scale) return *quantity.pixels_without_scale;
  assert(level0_mpp.has_value());
  const double pixels = quantity.value / (quantity.IsArea() ? PixelSide() * PixelSide() : PixelSide());
  // 0.3um at 0.1um per pixel is 3 pixels, not the 2.9999999999999996 that division gives.
  return std::abs(pixels - std::round(pixels)) < 1e-9 ? std::round(pixels) : pixels;
}

}  // namespace slidemill
