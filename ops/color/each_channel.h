#pragma once

#include "core/image.h"

namespace slidemill {

// Applies a filter for grey images to a grey image, or to each channel of a colour image.
template <class Image, class Filter>
Image OnEachChannel(const Image& image, const Filter& filter) {
  if constexpr (std::is_same_v<Image, Rgb>) {
    Rgb out;
    for (int c = 0; c < 3; ++c) out.channels[c] = filter(image.channels[c]);
    return out;
  } else {
    return filter(image);
  }
}

}  // namespace slidemill
