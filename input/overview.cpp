#include "input/overview.h"

#include <numeric>

#include "core/parallel.h"
#include "input/chunked_slide.h"
#include "kernels/cpu/resample.h"

namespace slidemill {
namespace {

// Spare cores take bands of rows, which end where both chunks and reduced pixels do.
Rgb ReadWholeLevel(const Slide& slide, int level, int factor, Damage& damage) {
  const auto [size, chunk] = slide.info().levels[level];
  const Grid bands{size.ReducedBy(factor),
                   {CeilDiv(size.width, factor), std::lcm(RowsPerBand(chunk), factor) / factor}};
  if (factor == 1 || bands.count() < 8 || chunk.Longest() > ChunkedSlide::kLargestUncachedSide)
    return ReadReduced(slide, level, factor, Rect::Of(bands.image), &damage);
  slide.Expect(level, Rect::Of(size));
  Rgb pixels(bands.image);
  std::vector<Damage> of_bands(bands.count());
  ParallelFor(bands.count(), 1, [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const Rect band = bands.Cell(i);
      CopyPixels(DecodeReduced(slide, level, factor, band, &of_bands[i]), Rect::Of(band.size()), pixels, band.origin());
    }
  });
  for (const Damage& of_band : of_bands) damage.insert(damage.end(), of_band.begin(), of_band.end());
  return pixels;
}

}  // namespace

Overview ReadOverview(const Slide& slide, double wanted, double oversampling, Color unreadable) {
  constexpr double kSlop = 1.05;
  const SlideInfo& info = slide.info();
  const auto downsample = [&](int level) { return 1.0 * info.size().width / info.levels[level].size.width; };
  int level = 0;
  while (level + 1 < std::ssize(info.levels) && downsample(level + 1) <= wanted * kSlop / oversampling) ++level;
  const int factor =
      static_cast<int>(std::clamp<double>(wanted * kSlop / downsample(level), 1, cpu::kLargestReduction));
  const Size size = info.levels[level].size;

  Damage damage;
  Overview overview{ReadWholeLevel(slide, level, factor, damage), factor * downsample(level),
                    1.0 * factor * info.size().height / size.height, level};
  for (const Rect& chunk : damage) overview.pixels.Fill(Grid{size, {factor, factor}}.CellsUnder(chunk), unreadable);
  overview.is_damaged = !damage.empty();
  return overview;
}

Rgb Reduced(const Rgb& image, int factor) {
  if (factor == 1) return Crop(image, Rect::Of(image.size()));
  Rgb small(image.size().ReducedBy(factor));
  for (int c = 0; c < 3; ++c) cpu::Reduce(image.channels[c], Rect::Of(image.size()), factor, small.channels[c], 0);
  return small;
}

Rgb ShrinkToFit(const Rgb& image, int side) { return Reduced(image, CeilDiv(image.size().Longest(), side)); }

}  // namespace slidemill
