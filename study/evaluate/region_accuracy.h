// How well found areas of classes agree with those that someone has drawn.
#pragma once

#include <map>
#include <string>

#include "core/image.h"

namespace slidemill {

// An image of numbers, and the class that each stands for.
struct ClassImage {
  Plane<uint32_t> numbers;
  std::map<uint32_t, std::string> names;
};

// Pixels by class. The Dice of several images is that of their sums.
class RegionAccuracy {
 public:
  RegionAccuracy() = default;
  // The two images are of one size. Only the pixels whose true number has a name count.
  RegionAccuracy(const ClassImage& truth, const ClassImage& found);

  void Add(const RegionAccuracy& other);
  // The score is NaN where neither side has the class.
  double Dice(const std::string& name) const;

 private:
  struct Pixels {
    int64_t drawn = 0;
    int64_t found = 0;
    int64_t both = 0;
  };

  std::map<std::string, Pixels> by_class_;
};

}  // namespace slidemill
