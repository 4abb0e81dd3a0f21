// A slide that is an image in memory.
#pragma once

#include "input/slide.h"

namespace slidemill {

// The bytes are red, green and blue for one pixel after another, and must outlive the slide. Throws SlideError.
std::unique_ptr<Slide> SlideInMemory(const uint8_t* pixels, Size size, size_t bytes_per_row);

}  // namespace slidemill
