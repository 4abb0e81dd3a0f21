// The values of an image, or of its derivatives, under one object.
#pragma once

#include <span>
#include <vector>

#include "core/image.h"
#include "core/labels.h"

namespace slidemill::cpu {

// What is sampled at each pixel. Magnitudes are rounded half up, to at most 65535, and edge pixels repeat.
enum class Probe {
  kValue,
  kGradient,  // the magnitude of the central differences, each half the difference of two neighbours
  kSobel,     // the magnitude of the 3 x 3 Sobel responses, with weights 1, 2, 1
};

// The samples in raster order. They lie in `buffer`, and are followed there by Gray16::kSlack spare elements.
template <class T>
std::span<uint16_t> TakeSamples(const Plane<T>& image, const Object& object, Probe probe,
                                std::vector<uint16_t>& buffer);

}  // namespace slidemill::cpu
