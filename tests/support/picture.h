// The plainest possible image, for oracles, and the awkward images that every operation is tried on.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "ops/value.h"

namespace slidemill::test {

// A mask holds 0 and 1, labels hold 0 for the background, and a colour pixel is 0xRRGGBB. So is a pixel of six
// maps, whose three of shape are those colours, and whose three of classes are the same again.
struct Picture {
  Size size;
  std::vector<double> pixels;

  explicit Picture(Size extent, double value = 0) : size(extent), pixels(extent.Area(), value) {}

  bool Contains(Point p) const { return Rect::Of(size).Contains(p); }
  double& operator[](Point p) { return pixels[p.y * size.width + p.x]; }
  double operator[](Point p) const { return pixels[p.y * size.width + p.x]; }
  double Clamped(Point p) const {
    return (*this)[{std::clamp(p.x, 0, size.width - 1), std::clamp(p.y, 0, size.height - 1)}];
  }
  // In raster order.
  std::vector<Point> Points() const;
};

Picture Draw(Size size, const std::function<double(Point)>& value);
double ChannelOf(double color, int channel);
std::vector<Point> Neighbours(const Picture& picture, Point p, int connectivity);

// Numbers the connected regions of nonzero pixels from 1, in raster order, by flood fill.
Picture NumberRegions(const Picture& mask, int connectivity);

enum class Pattern { kEmpty, kFull, kNoise, kBlobs, kSpiral, kCheckerboard, kSpecks, kOneHole };
inline constexpr std::array kPatterns{Pattern::kEmpty,  Pattern::kFull,         Pattern::kNoise,  Pattern::kBlobs,
                                      Pattern::kSpiral, Pattern::kCheckerboard, Pattern::kSpecks, Pattern::kOneHole};

Picture MakePicture(Pattern pattern, Size size, Kind kind, std::mt19937& random);

// A plane's slack is filled with noise, which must not show in any result.
// The eight maps that a colour stands for. The offsets reach four pixels, and the three classes are its channels.
double MapIn(double color, int map);

Value ToValue(const Picture& picture, Kind kind);
// Fails the test if the value breaks the rules of its type.
Picture ToPicture(const Value& value);

}  // namespace slidemill::test
