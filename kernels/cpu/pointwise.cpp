#include "kernels/cpu/pointwise.h"

#include <cstring>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pointwise.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// The weights are in 65536ths and the sum in 256ths, which keeps everything in 16-bit lanes.
void GrayscaleRow(const uint8_t* red, const uint8_t* green, const uint8_t* blue, int width, uint8_t* out) {
  const Full<uint16_t> d;
  const hn::RebindToSigned<decltype(d)> signed_d;
  const auto weigh = [d](const uint8_t* pixels, uint16_t weight)
                         HWY_ATTR { return hn::MulHigh(hn::ShiftLeft<8>(LoadWide(d, pixels)), hn::Set(d, weight)); };
  constexpr uint16_t kHalfAndTruncations = 128 + 1;
  for (int x = 0; x < width; x += LanesOf(d)) {
    const auto sum = weigh(red + x, 19595) + weigh(green + x, 38470) + weigh(blue + x, 7471);
    StoreNarrow(hn::BitCast(signed_d, hn::ShiftRight<8>(sum + hn::Set(d, kHalfAndTruncations))), signed_d, out + x);
  }
}

void InvertRow(const uint8_t* in, int width, uint8_t* out) {
  const Full<uint8_t> d;
  for (int x = 0; x < width; x += LanesOf(d)) hn::Store(hn::Not(hn::Load(d, in + x)), d, out + x);
}

template <class T>
void SubtractRow(const T* a, const T* b, int width, T* out) {
  const Full<T> d;
  for (int x = 0; x < width; x += LanesOf(d)) {
    hn::Store(hn::SaturatedSub(hn::Load(d, a + x), hn::Load(d, b + x)), d, out + x);
  }
}

template <class Pixels, class A = typename Pixels::first_type, class B = typename Pixels::second_type>
void MixRow(const A* a, const B* b, Mixture mixture, int width, A* out) {
  const Full<int32_t> d;
  const auto a_zero = hn::Set(d, mixture.a_zero);
  for (int x = 0; x < width; x += LanesOf(d)) {
    const auto sum = (LoadWide(d, a + x) - a_zero) * hn::Set(d, mixture.a_weight) +
                     (LoadWide(d, b + x) - hn::Set(d, mixture.b_zero)) * hn::Set(d, mixture.b_weight);
    StoreNarrow(a_zero + hn::ShiftRight<Mixture::kBits>(sum + hn::Set(d, 1 << (Mixture::kBits - 1))), d, out + x);
  }
}

template <class T>
void InRangeRow(const T* in, T lowest, T highest, Mask& mask, int y) {
  const Full<T> d;
  FillMaskRow(d, mask, y, [=](int x) HWY_ATTR {
    const auto pixels = hn::Load(d, in + x);
    return hn::Min(hn::Max(pixels, hn::Set(d, lowest)), hn::Set(d, highest)) == pixels;
  });
}

void OutweighsRow(const uint8_t* a, uint8_t a_weight, const uint8_t* b, uint8_t b_weight, Mask& mask, int y) {
  const Full<uint16_t> d;
  FillMaskRow(d, mask, y, [=](int x) HWY_ATTR {
    return LoadWide(d, a + x) * hn::Set(d, a_weight) > LoadWide(d, b + x) * hn::Set(d, b_weight);
  });
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

Gray8 Grayscale(const Rgb& image) {
  const auto& in = image.channels;
  const auto row = SLIDEMILL_DISPATCH(GrayscaleRow);
  Gray8 out(image.size());
  ForEachRow(out.height(), [&](int y) { row(in[0].Row(y), in[1].Row(y), in[2].Row(y), out.width(), out.Row(y)); });
  return out;
}

Gray8 Invert(const Gray8& image) {
  const auto row = SLIDEMILL_DISPATCH(InvertRow);
  Gray8 out(image.size());
  ForEachRow(out.height(), [&](int y) { row(image.Row(y), out.width(), out.Row(y)); });
  return out;
}

template <class T>
Plane<T> Subtract(const Plane<T>& a, const Plane<T>& b) {
  const auto row = SLIDEMILL_DISPATCH(SubtractRow<T>);
  Plane<T> out(a.size());
  ForEachRow(out.height(), [&](int y) { row(a.Row(y), b.Row(y), out.width(), out.Row(y)); });
  return out;
}
template Gray8 Subtract(const Gray8&, const Gray8&);
template Gray16 Subtract(const Gray16&, const Gray16&);

template <class A, class B>
Plane<A> Mix(const Plane<A>& a, const Plane<B>& b, const Mixture& mixture) {
  using Pixels = std::pair<A, B>;  // a macro would split the comma
  const auto row = SLIDEMILL_DISPATCH(MixRow<Pixels>);
  Plane<A> out(a.size());
  ForEachRow(out.height(), [&](int y) { row(a.Row(y), b.Row(y), mixture, out.width(), out.Row(y)); });
  return out;
}
template Gray8 Mix(const Gray8&, const Gray8&, const Mixture&);
template Gray8 Mix(const Gray8&, const Gray16&, const Mixture&);
template Gray16 Mix(const Gray16&, const Gray8&, const Mixture&);
template Gray16 Mix(const Gray16&, const Gray16&, const Mixture&);

// Eight results go out as one word, which is faster than a vector's gathers.
template <class T>
Gray8 LookUp(const Plane<T>& image, const std::vector<uint8_t>& table) {
  Gray8 out(image.size());
  ForEachRow(out.height(), [&](int y) {
    const uint8_t* entries = table.data();
    const T* in = image.Row(y);
    uint8_t* row = out.Row(y);
    for (int x = 0, width = image.width(); x < width; x += 8) {
      uint64_t word = 0;
      for (int i = 0; i < 8; ++i) word |= uint64_t{entries[in[x + i]]} << 8 * i;
      std::memcpy(row + x, &word, sizeof word);
    }
  });
  return out;
}
template Gray8 LookUp(const Gray8&, const std::vector<uint8_t>&);
template Gray8 LookUp(const Gray16&, const std::vector<uint8_t>&);

template <class T>
Mask InRange(const Plane<T>& image, T lowest, T highest) {
  const auto row = SLIDEMILL_DISPATCH(InRangeRow<T>);
  Mask out(image.size());
  if (lowest <= highest) ForEachRow(out.height(), [&](int y) { row(image.Row(y), lowest, highest, out, y); });
  return out;
}
template Mask InRange(const Gray8&, uint8_t, uint8_t);
template Mask InRange(const Gray16&, uint16_t, uint16_t);

Mask Outweighs(const Gray8& a, uint8_t a_weight, const Gray8& b, uint8_t b_weight) {
  const auto row = SLIDEMILL_DISPATCH(OutweighsRow);
  Mask out(a.size());
  ForEachRow(out.height(), [&](int y) { row(a.Row(y), a_weight, b.Row(y), b_weight, out, y); });
  return out;
}

}  // namespace slidemill::cpu
#endif
