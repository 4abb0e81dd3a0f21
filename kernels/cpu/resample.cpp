#include "kernels/cpu/resample.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/resample.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

void DeinterleaveRow(const uint8_t* pixels, int width, uint8_t* red, uint8_t* green, uint8_t* blue) {
  const Full<uint8_t> d;
  for (int x = 0; x < width; x += LanesOf(d)) {
    hn::Vec<decltype(d)> r;
    hn::Vec<decltype(d)> g;
    hn::Vec<decltype(d)> b;
    hn::LoadInterleaved3(d, pixels + ptrdiff_t{3} * x, r, g, b);
    hn::Store(r, d, red + x);
    hn::Store(g, d, green + x);
    hn::Store(b, d, blue + x);
  }
}

// Two neighbouring pixels are the two bytes of one 16-bit lane.
void HalveRows(const uint8_t* upper, const uint8_t* lower, int blocks, uint8_t* out) {
  const Full<uint16_t> d;
  const hn::RebindToSigned<decltype(d)> signed_d;
  const auto pair_sums = [d](const uint8_t* row, int x) HWY_ATTR {
    const auto pairs = hn::Load(d, reinterpret_cast<const uint16_t*>(row) + x);
    return hn::ShiftRight<8>(pairs) + (pairs & hn::Set(d, 0xff));
  };
  for (int x = 0; x < blocks; x += LanesOf(d)) {
    const auto means = hn::ShiftRight<2>(pair_sums(upper, x) + pair_sums(lower, x) + hn::Set(d, 2));
    StoreNarrow(hn::BitCast(signed_d, means), signed_d, out + x);
  }
}

void SumColumns(const Gray8& image, const Rect& area, uint16_t* sums) {
  const Full<uint16_t> d;
  for (int x = area.x0; x < area.x1; x += LanesOf(d)) {
    auto sum = hn::Zero(d);
    for (int y = area.y0; y < area.y1; ++y) sum += LoadWide(d, image.Row(y) + x);
    hn::StoreU(sum, d, sums + x);
  }
}

void InterleaveRow(const uint8_t* red, const uint8_t* green, const uint8_t* blue, int count, uint8_t* pixels) {
  const Full<uint8_t> d;
  for (int x = 0; x < count; x += LanesOf(d)) {
    hn::StoreInterleaved3(hn::LoadU(d, red + x), hn::LoadU(d, green + x), hn::LoadU(d, blue + x), d, pixels + 3 * x);
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

void Deinterleave(const uint8_t* pixels, Rgb& image, int y) {
  auto& [red, green, blue] = image.channels;
  SLIDEMILL_DISPATCH(DeinterleaveRow)(pixels, red.width(), red.Row(y), green.Row(y), blue.Row(y));
}

void Interleave(const Rgb& image, Point first, int count, uint8_t* pixels) {
  const auto row = [&](int channel) { return image.channels[channel].Row(first.y) + first.x; };
  SLIDEMILL_DISPATCH(InterleaveRow)(row(0), row(1), row(2), count, pixels);
}

void Reduce(const Gray8& image, const Rect& area, int factor, Gray8& out, int out_y) {
  Gray16 column_sums({area.x1, 1});
  const uint16_t* sums = column_sums.Row(0);
  for (int y = area.y0; y < area.y1; y += factor) {
    uint8_t* means = out.Row(out_y++);
    Rect rest{0, y, area.x1, std::min(y + factor, area.y1)};
    if (factor == 2 && rest.height() == 2) {
      SLIDEMILL_DISPATCH(HalveRows)(image.Row(y), image.Row(y + 1), area.x1 / 2, means);
      rest.x0 = area.x1 / 2 * 2;
    }
    SLIDEMILL_DISPATCH(SumColumns)(image, rest, column_sums.Row(0));
    means += rest.x0 / factor;
    for (int x = rest.x0; x < rest.x1; x += factor) {
      const int columns = std::min(factor, rest.x1 - x);
      const unsigned count = columns * rest.height();
      *means++ = static_cast<uint8_t>(std::accumulate(sums + x, sums + x + columns, count / 2) / count);
    }
  }
}

}  // namespace slidemill::cpu
#endif
