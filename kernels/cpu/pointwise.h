// Kernels in which each pixel depends on the same pixel of the inputs alone.
#pragma once

#include "core/image.h"
#include "core/mask.h"

namespace slidemill::cpu {

// BT.601 luma, rounded.
Gray8 Grayscale(const Rgb& image);

Gray8 Invert(const Gray8& image);

// max(a - b, 0)
template <class T>
Plane<T> Subtract(const Plane<T>& a, const Plane<T>& b);

// lowest <= pixel <= highest
template <class T>
Mask InRange(const Plane<T>& image, T lowest, T highest);

// a * a_weight > b * b_weight
Mask Outweighs(const Gray8& a, uint8_t a_weight, const Gray8& b, uint8_t b_weight);

}  // namespace slidemill::cpu
