// Tells by their colours how some pixels of tissue were stained.
#pragma once

#include <string>

#include "core/image.h"

namespace slidemill {

class StainCensus {
 public:
  void Add(const Rgb& pixels, Color glass = kWhite);
  void Add(const StainCensus& other);

  // The verdict is he, hdab, fluorescence or other, and empty if there was only glass.
  std::string Verdict() const;

 private:
  enum Hue : uint8_t { kGlass, kDark, kPink, kBrown, kBlue, kCyan, kOther, kHues };

  static Hue HueOf(Color color);

  std::array<int64_t, kHues> counts_{};
};

}  // namespace slidemill
