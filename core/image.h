// Dense images: planes of integers, and colour as three planes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/buffer_pool.h"
#include "core/color.h"
#include "core/geometry.h"

namespace slidemill {

// Rows are aligned, and kSlack elements before and after each may be read and written and mean nothing.
// So vector loops need no remainder loop. A new plane holds anything.
template <class T>
class Plane {
 public:
  using Pixel = T;
  static constexpr int kSlack = sizeof(T) < 8 ? 64 : 1;  // a mask's words need neither

  Plane() = default;
  explicit Plane(Size size)
      : size_(size),
        stride_(RoundUp(size.width, kSlack) + 2 * kSlack),
        memory_(BufferPool::Shared().Take(stride_ * size.height * sizeof(T))) {}
  Plane(Size size, T value) : Plane(size) { std::fill_n(Row(0) - kSlack, stride_ * size.height, value); }
  Plane(Plane&&) noexcept = default;
  Plane& operator=(Plane&&) noexcept = default;
  Plane& operator=(const Plane&) = delete;
  ~Plane() = default;

  // The same pixels without a copy, for a plane that nobody will write to again.
  Plane Share() const { return *this; }

  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  ptrdiff_t stride() const { return stride_; }  // in elements

  T* Row(int y) { return reinterpret_cast<T*>(memory_.get()) + y * stride_ + kSlack; }
  const T* Row(int y) const { return reinterpret_cast<const T*>(memory_.get()) + y * stride_ + kSlack; }
  // Above and below the plane, its edge rows repeat.
  const T* ClampedRow(int y) const { return Row(std::clamp(y, 0, height() - 1)); }
  T& operator()(int x, int y) { return Row(y)[x]; }
  T operator()(int x, int y) const { return Row(y)[x]; }

 private:
  Plane(const Plane&) = default;

  Size size_;
  ptrdiff_t stride_ = 0;
  std::shared_ptr<std::byte> memory_;
};

using Gray8 = Plane<uint8_t>;
using Gray16 = Plane<uint16_t>;
using Reals = Plane<float>;

// Copies `area` of `from` to the position `at` of `to`.
template <class T>
void CopyPixels(const Plane<T>& from, const Rect& area, Plane<T>& to, Point at) {
  for (int y = 0; y < area.height(); ++y) {
    std::copy_n(from.Row(area.y0 + y) + area.x0, area.width(), to.Row(at.y + y) + at.x);
  }
}

template <class T>
void FillPixels(Plane<T>& plane, const Rect& area, T value) {
  for (int y = area.y0; y < area.y1; ++y) std::fill_n(plane.Row(y) + area.x0, area.width(), value);
}

// For work that walks from run to run, which the hardware cannot foresee. GCC drops the calls of a function
// that does nothing but prefetch, so this and every such caller must be inlined.
template <class T>
[[gnu::always_inline]] inline void Prefetch(const Plane<T>& plane, int x, int y) {
  __builtin_prefetch(plane.Row(y) + x);
}

struct Rgb {
  std::array<Gray8, 3> channels;

  Rgb() = default;
  explicit Rgb(Size size) : channels{Gray8(size), Gray8(size), Gray8(size)} {}

  Rgb Share() const {
    Rgb shared;
    for (int c = 0; c < 3; ++c) shared.channels[c] = channels[c].Share();
    return shared;
  }

  Size size() const { return channels[0].size(); }
  Color At(int x, int y) const { return {channels[0](x, y), channels[1](x, y), channels[2](x, y)}; }
  void Set(int x, int y, Color color) {
    for (int c = 0; c < 3; ++c) channels[c](x, y) = color[c];
  }
  void Fill(const Rect& area, Color color) {
    for (int c = 0; c < 3; ++c) FillPixels(channels[c], area, color[c]);
  }
};

// Any number of planes of one size, as a network gives them.
struct Maps {
  std::vector<Gray8> planes;
};

inline void CopyPixels(const Rgb& from, const Rect& area, Rgb& to, Point at) {
  for (int c = 0; c < 3; ++c) CopyPixels(from.channels[c], area, to.channels[c], at);
}

inline Rgb Crop(const Rgb& image, const Rect& area) {
  Rgb part(area.size());
  CopyPixels(image, area, part, {});
  return part;
}

}  // namespace slidemill
