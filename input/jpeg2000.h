// JPEG 2000 through OpenJPEG, as a bare codestream or in a JP2 box.
#pragma once

#include <string_view>
#include <vector>

#include "core/image.h"

namespace slidemill {

struct Jpeg2000Stream {
  std::string_view bytes;
  Size largest;  // that it may be
  int components = 3;
  int bits = 8;  // at most
  // Aperio's YCbCr does not say so. Colour at half the resolution is YCbCr in any case.
  bool is_ycbcr = false;
};

// The top left `needed` pixels of each component, with YCbCr turned to red, green and blue. Throws SlideError.
std::vector<Gray16> DecodeJpeg2000(const Jpeg2000Stream& stream, Size needed);

}  // namespace slidemill
