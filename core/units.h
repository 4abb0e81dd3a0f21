// Lengths and areas as users write them, and the scale that turns them into pixels.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cmath>
#include "core/geometry.h"
#include "core/labels.h"

namespace slidemill {

enum class Unit { kNone, kPixels, kMicrons, kSquarePixels, kSquareMicrons };

struct Quantity {
  double value = 0;
  Unit unit = Unit::kNone;
  std::optional<double> pixels_without_scale;  // of a length such as "3um or 6px"

  bool IsArea() const { return unit == Unit::kSquarePixels || unit == Unit::kSquareMicrons; }
  bool IsLength() const { return unit == Unit::kPixels || unit == Unit::kMicrons; }
  bool IsInMicrons() const { return unit == Unit::kMicrons || unit == Unit::kSquareMicrons; }
  bool NeedsScale() const { return IsInMicrons() && !pixels_without_scale; }
};

// Reads "3", "3px", "0.5 um", "0.5µm", "20um2" and the like.
std::optional<Quantity> ParseQuantity(std::string_view text);
std::string ToString(const Quantity& quantity);

// Reads "512M", "8G", "1.5GiB" or a number of bytes. The prefixes are powers of 1024.
std::optional<int64_t> ParseByteCount(std::string_view text);

// A position in the pixels of the slide's level 0, where the top-left pixel's centre is (0.5, 0.5).
struct Level0Position {
  double x = 0;
  double y = 0;
};

// How the analysis image relates to the slide and to the world.
struct Scale {
  Size level0;
  double factor = 1;                 // level-0 pixels along one analysis pixel; whole, but for exact resampling
  std::optional<double> level0_mpp;  // microns per pixel

  // Pixels that reach past the slide's edge count.
  Size AnalysisSize() const { return FromLevel0(Rect::Of(level0)).size(); }
  // The side of an analysis pixel in microns or, where the slide has no scale, in level-0 pixels.
  double PixelSide() const { return level0_mpp.value_or(1) * factor; }
  // The area of a level-0 pixel. It is NaN where the slide has no scale.
  double Level0Mm2() const { return std::pow(level0_mpp.value_or(NAN) / 1000, 2); }
  // In analysis pixels or their squares. A quantity that needs a scale requires `level0_mpp`.
  double ToPixels(const Quantity& quantity) const;
  Level0Position CentroidOf(const PixelSums& sums) const {
    const auto mean = [&](int64_t twice) {
      return static_cast<double>(twice) * factor / static_cast<double>(2 * sums.area);
    };
    return {mean(sums.twice_x), mean(sums.twice_y)};
  }
  // Where an analysis pixel's corner lies, or else the slide's edge.
  Level0Position CornerAtLevel0(Point corner) const {
    return {std::min<double>(corner.x * factor, level0.width), std::min<double>(corner.y * factor, level0.height)};
  }
  // The slide's pixels that an area of the analysis image touches, and the other way round.
  Rect ToLevel0(const Rect& area) const;
  Rect FromLevel0(const Rect& area) const;
};

}  // namespace slidemill
