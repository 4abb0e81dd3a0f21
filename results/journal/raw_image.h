// A colour image as the journal holds it: the red rows, then the green and the blue.
#pragma once

#include <string>
#include <string_view>

#include "core/image.h"

namespace slidemill {

inline void AppendRawImage(const Rgb& image, std::string& bytes) {
  for (const Gray8& channel : image.channels) {
    for (int y = 0; y < channel.height(); ++y) {
      bytes.append(reinterpret_cast<const char*>(channel.Row(y)), channel.width());
    }
  }
}

// There must be three bytes for each pixel.
inline Rgb RawImageFrom(std::string_view bytes, Size size) {
  Rgb image(size);
  for (Gray8& channel : image.channels) {
    for (int y = 0; y < size.height; ++y) {
      bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(channel.Row(y)), size.width));
    }
  }
  return image;
}

}  // namespace slidemill
