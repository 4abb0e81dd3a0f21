// A synthetic H&E section, so that neither a new user nor a calibration needs any data.
#pragma once

#include "core/image.h"

namespace slidemill {

struct DrawnTissue {
  Rgb image;  // at 0.5 um per pixel
  int nuclei = 0;
};

// The same every time.
DrawnTissue DrawTissue(Size size);

}  // namespace slidemill
