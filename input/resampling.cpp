#include "input/resampling.h"

#include <cmath>

#include "core/parallel.h"
#include "kernels/cpu/area_means.h"

namespace slidemill {

Rgb ReadResampled(const Slide& slide, double factor, const Rect& area, Damage* damage) {
  if (factor == std::floor(factor)) return ReadReduced(slide, 0, static_cast<int>(factor), area, damage);
  Rgb out(area.size());
  ReadResampled(slide, factor, area, out, {}, damage);
  return out;
}

// Goes down in bands. Each begins with the last rows of the one before, which some new rows still need.
void ReadResampled(const Slide& slide, double factor, const Rect& area, Rgb& out, Point at, Damage* damage) {
  const Size size = slide.info().size();
  const cpu::AreaWeights across(factor, area.x0, area.x1, size.width);
  const cpu::AreaWeights down(factor, area.y0, area.y1, size.height);
  const Rect source{across.source_begin(), down.source_begin(), across.source_end(), down.source_end()};
  slide.Expect(0, source);

  const int band_rows = RowsPerBand(slide.info().levels[0].chunk);
  Rgb band({source.width(), std::min(band_rows + down.taps, source.height())});
  std::array resamplers{cpu::AreaResampler(across), cpu::AreaResampler(across), cpu::AreaResampler(across)};
  int top = source.y0;  // the row of level 0 with which the band begins
  for (int y = source.y0, made = 0; y < source.y1;) {
    const int end = std::min(source.y1, (y / band_rows + 1) * band_rows);
    slide.Read(0, {source.x0, y, source.x1, end}, band, {0, y - top}, damage);
    const auto ready = static_cast<int>(std::ranges::upper_bound(down.firsts, end - down.taps) - down.firsts.begin());
    ParallelFor(3, 1, [&](int first, int last) {
      for (int c = first; c < last; ++c) {
        for (int row = made; row < ready; ++row) {
          resamplers[c].MakeRow(band.channels[c], down.firsts[row] - top,
                                std::span(down.weights).subspan(row * down.taps, down.taps),
                                out.channels[c].Row(at.y + row) + at.x);
        }
      }
    });
    made = ready;
    y = end;
    if (const int kept = end - down.taps; kept > top) {
      CopyPixels(band, {0, kept - top, source.width(), end - top}, band, {});
      top = kept;
    }
  }
}

}  // namespace slidemill
