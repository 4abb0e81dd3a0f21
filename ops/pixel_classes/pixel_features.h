// What a classifier of pixels sees: colour and texture at several scales, for each cell of 4 x 4 pixels. They are whole
// numbers, and so the same on every machine.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/image.h"

namespace slidemill {

class PixelFeatures {
 public:
  static constexpr int kCell = 4;

  // A model's file has these, so a change to them is noticed.
  static std::vector<std::string> Names();
  // In pixels.
  static int Reach();

  // The cells cover `domain`, whose sides are multiples of theirs. The image lies at (0, 0), and its edge repeats.
  PixelFeatures(const Rgb& image, const Rect& domain);

  Size cells() const { return planes_[0].size(); }
  // `values` has a place for each name.
  void Read(Point cell, std::span<float> values) const;

 private:
  std::vector<Gray16> planes_;  // by scale, and then by measure
};

}  // namespace slidemill
