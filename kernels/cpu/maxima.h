// The peaks of an image that stand out from their surroundings.
#pragma once

#include "core/image.h"
#include "core/mask.h"

namespace slidemill::cpu {

// The 8-connected regional maxima, above zero, of the reconstruction of max(image - h, 0) under the image.
template <class T>
Mask HMaxima(const Plane<T>& image, T h);

}  // namespace slidemill::cpu
