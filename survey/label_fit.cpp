#include "survey/label_fit.h"

#include <cmath>

#include "core/error.h"
#include "kernels/cpu/resample.h"

namespace slidemill {
namespace {

// Partial pixels at the far edges may have been kept or dropped.
bool IsReductionOf(Size labels, Size whole, double factor) {
  constexpr double kLargestEnlargement = 16;
  if (factor < 1 / kLargestEnlargement || factor > cpu::kLargestReduction) return false;
  const Size kept = Scale{whole, factor}.AnalysisSize();
  const auto fits = [factor](int side, int at_most, int whole_side) {
    return side <= at_most && side > whole_side / factor - 1;
  };
  return fits(labels.width, kept.width, whole.width) && fits(labels.height, kept.height, whole.height);
}

std::optional<double> WholeFactor(Size labels, Size whole) {
  for (int factor = 1; factor <= cpu::kLargestReduction; ++factor) {
    const auto fits = [factor](int side, int full) { return side == full / factor || side == CeilDiv(full, factor); };
    if (fits(labels.width, whole.width) && fits(labels.height, whole.height)) return factor;
  }
  return std::nullopt;
}

// A size that is nearly the slide's is more likely that of a crop. The longer side tells the factor best.
std::optional<double> FactorFromSizes(Size labels, Size whole) {
  const double across = 1.0 * whole.width / labels.width;
  const double down = 1.0 * whole.height / labels.height;
  for (const double factor : {whole.width > whole.height ? across : down, whole.width > whole.height ? down : across}) {
    if (std::abs(factor - 1) > 0.02 && IsReductionOf(labels, whole, factor)) return factor;
  }
  return std::nullopt;
}

LabelFit PlacedAt(Point corner, double factor, Size labels, Size level0) {
  const Size room = Scale{level0, factor}.AnalysisSize();
  const auto place = [factor](int position, int most) {
    return std::clamp(static_cast<int>(std::lround(position / factor)), 0, std::max(most, 0));
  };
  return {factor,
          {place(corner.x, room.width - labels.width), place(corner.y, room.height - labels.height)},
          factor != std::floor(factor)};
}

}  // namespace

LabelFit FitLabels(const LabelFile& file, Size level0, std::optional<double> level0_mpp, const Rect& bounds) {
  const Size size = file.size();
  std::vector<Rect> frames{Rect::Of(level0)};
  if (!bounds.empty() && bounds.Intersection(frames[0]) == bounds) frames.push_back(bounds);
  for (const Rect& frame : frames) {
    if (const auto factor = WholeFactor(size, frame.size())) return PlacedAt(frame.origin(), *factor, size, level0);
  }
  if (const auto mpp = file.mpp(); mpp && level0_mpp && IsReductionOf(size, level0, *mpp / *level0_mpp)) {
    return {*mpp / *level0_mpp};
  }
  for (const Rect& frame : frames) {
    if (const auto factor = FactorFromSizes(size, frame.size())) return PlacedAt(frame.origin(), *factor, size, level0);
  }
  const Size half = level0.ReducedBy(2);
  throw SlideError(
      "expected a label image of the slide's {} x {} pixels, or a reduction such as {} x {}, but found {} x {}",
      level0.width, level0.height, half.width, half.height, size.width, size.height);
}

}  // namespace slidemill
