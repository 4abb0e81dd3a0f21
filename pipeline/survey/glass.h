// The colour of a slide where nothing is stained, which scanners seldom make white.
#pragma once

#include <optional>
#include <vector>

#include "core/image.h"

namespace slidemill {

// Glass is told from tissue by what no lamp changes much: it is even, neither pink nor blue, and nothing is brighter.
class GlassCensus {
 public:
  // Judges the image in squares of so many pixels a side.
  void Add(const Rgb& pixels, int side);

  // Nothing if less than that share of the squares is glass.
  std::optional<Color> Glass(double least_share) const;

 private:
  std::vector<Color> clear_;     // the squares that may be glass
  std::vector<int> brightness_;  // of all squares, but for those of pure white
  size_t white_ = 0;
};

}  // namespace slidemill
