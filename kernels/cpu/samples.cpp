#include "kernels/cpu/samples.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/samples.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

template <class T>
void CopyValues(const Plane<T>& image, const Object& object, uint16_t* out) {
  const Full<uint16_t> d;
  for (const Run& run : object.runs) {
    const T* row = image.Row(run.y) + run.x0;
    for (int x = 0; x < run.length(); x += LanesOf(d)) hn::StoreU(LoadWide(d, row + x), d, out + x);
    out += run.length();
  }
}

// For 8-bit pixels every float here but the root is exact, and the root never rounds across a half.
template <class T>
HWY_INLINE void Magnitudes(const T* above, const T* row, const T* below, int count, Probe probe, uint16_t* out) {
  const Full<int32_t> d;
  const Full<float> real;
  const auto half = hn::Set(real, 0.5F);
  const auto at = [d](const T* pixels) HWY_ATTR { return LoadWide(d, pixels); };
  for (int x = 0; x < count; x += LanesOf(d)) {
    auto dx = at(row + x + 1) - at(row + x - 1);
    auto dy = at(below + x) - at(above + x);
    if (probe == Probe::kSobel) {
      const auto falling = at(below + x + 1) - at(above + x - 1);
      const auto rising = at(above + x + 1) - at(below + x - 1);
      dx = dx + dx + falling + rising;
      dy = dy + dy + falling - rising;
    }
    const auto real_dx = hn::ConvertTo(real, dx);
    const auto real_dy = hn::ConvertTo(real, dy);
    const auto length = hn::Sqrt(real_dx * real_dx + real_dy * real_dy);
    StoreNarrow(hn::ConvertTo(d, (probe == Probe::kSobel ? length : length * half) + half), d, out + x);
  }
}

template <class T>
uint16_t MagnitudeAtSide(const Plane<T>& image, Point pixel, Probe probe) {
  std::array<T, 9 + Plane<T>::kSlack> around{};
  for (int i = 0; i < 9; ++i) {
    around[i] = image.ClampedRow(pixel.y + i / 3 - 1)[std::clamp(pixel.x + i % 3 - 1, 0, image.width() - 1)];
  }
  std::array<uint16_t, Gray16::kSlack> magnitudes{};
  Magnitudes(&around[1], &around[4], &around[7], 1, probe, magnitudes.data());
  return magnitudes[0];
}

template <class T>
void CopyMagnitudes(const Plane<T>& image, const Object& object, Probe probe, uint16_t* out) {
  for (const auto& [y, x0, x1, label] : object.runs) {
    Magnitudes(image.ClampedRow(y - 1) + x0, image.Row(y) + x0, image.ClampedRow(y + 1) + x0, x1 - x0, probe, out);
    if (x0 == 0) out[0] = MagnitudeAtSide(image, {x0, y}, probe);
    out += x1 - x0;
    if (x1 == image.width()) out[-1] = MagnitudeAtSide(image, {x1 - 1, y}, probe);
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

template <class T>
std::span<uint16_t> TakeSamples(const Plane<T>& image, const Object& object, Probe probe,
                                std::vector<uint16_t>& buffer) {
  buffer.resize(std::max<size_t>(buffer.size(), object.area + Gray16::kSlack));
  if (probe == Probe::kValue) {
    SLIDEMILL_DISPATCH(CopyValues<T>)(image, object, buffer.data());
  } else {
    SLIDEMILL_DISPATCH(CopyMagnitudes<T>)(image, object, probe, buffer.data());
  }
  return std::span(buffer).first(object.area);
}
template std::span<uint16_t> TakeSamples(const Gray8&, const Object&, Probe, std::vector<uint16_t>&);
template std::span<uint16_t> TakeSamples(const Gray16&, const Object&, Probe, std::vector<uint16_t>&);

}  // namespace slidemill::cpu
#endif
