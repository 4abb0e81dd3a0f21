// Which scale a slide is analysed at. It is never guessed.
#pragma once

#include "input/slide.h"

namespace slidemill {

struct Calibration {
  std::optional<double> mpp;
  std::string source;
  std::string warning;
  std::string lack;  // without `mpp`: why not, and what to do
};

// Whether a microscope can have recorded it.
bool IsBelievable(const RecordedScale& scale);

// `given` is the user's value, from the manifest or from --mpp, and wins over the file's.
Calibration Calibrate(const SlideInfo& info, std::optional<double> given);

}  // namespace slidemill
