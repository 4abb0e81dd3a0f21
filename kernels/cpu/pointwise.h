// Kernels in which each pixel depends on the same pixel of the inputs alone.
#pragma once

#include <vector>
#include "core/image.h"
#include "core/mask.h"

namespace slidemill::cpu {

// BT.601 luma, rounded.
Gray8 Grayscale(const Rgb& image);

Gray8 Invert(const Gray8& image);

// max(a - b, 0)
template <class T>
Plane<T> Subtract(const Plane<T>& a, const Plane<T>& b);

// The weights have kBits bits of fraction.
struct Mixture {
  static constexpr int kBits = 10;

  int a_weight;
  int a_zero;
  int b_weight;
  int b_zero;
};

// a_zero + a_weight * (a - a_zero) + b_weight * (b - b_zero), rounded and clamped.
template <class A, class B>
Plane<A> Mix(const Plane<A>& a, const Plane<B>& b, const Mixture& mixture);

// The table has an entry for every value of T.
template <class T>
Gray8 LookUp(const Plane<T>& image, const std::vector<uint8_t>& table);

// lowest <= pixel <= highest
template <class T>
Mask InRange(const Plane<T>& image, T lowest, T highest);

// a * a_weight > b * b_weight
Mask Outweighs(const Gray8& a, uint8_t a_weight, const Gray8& b, uint8_t b_weight);

}  // namespace slidemill::cpu
