#include "pipeline/survey/label_fit.h"

#include <cmath>

#include "core/error.h"
#include "input/resampling.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/cpu/resample.h"
#include "pipeline/survey/sampling.h"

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

// Whether being labelled goes with being dark, or with being bright, in a sample of patches that have both kinds.
bool FollowsPixels(const LabelFile& file, const LabelFit& fit, const Slide& slide) {
  constexpr int kSide = 128;
  constexpr int kPatches = 12;
  constexpr double kLeastCorrelation = 0.15;
  const Rect room = Rect::Of(Scale{slide.info().size(), fit.factor}.AnalysisSize()).Moved(-fit.offset);
  const Grid grid{room.Intersection(Rect::Of(file.size())).size(), {kSide, kSide}};
  std::vector<Rect> cells(grid.count());
  for (int cell = 0; cell < grid.count(); ++cell) cells[cell] = grid.Cell(cell);

  double covariance = 0;
  double spread_of_labels = 0;
  double spread_of_gray = 0;
  int patches = 0;
  for (const Rect& patch : Sample(cells, 256)) {
    const std::vector<Run> runs = file.Read(patch);
    if (runs.empty()) continue;
    Damage damage;
    const Gray8 gray = cpu::Grayscale(ReadResampled(slide, fit.factor, patch.Moved(fit.offset), &damage));
    const auto pixels = static_cast<double>(patch.size().Area());
    double sum = 0;
    for (int y = 0; y < gray.height(); ++y) {
      for (const double level : std::span(gray.Row(y), gray.width())) {
        sum += level;
        spread_of_gray += level * level;
      }
    }
    double labelled = 0;
    for (const Run& run : runs) {
      labelled += run.length();
      for (int x = run.x0; x < run.x1; ++x) covariance += gray(x - patch.x0, run.y - patch.y0) - sum / pixels;
    }
    spread_of_gray -= sum * sum / pixels;
    spread_of_labels += labelled * (1 - labelled / pixels);
    if (++patches == kPatches) break;
  }
  return std::abs(covariance) > kLeastCorrelation * std::sqrt(spread_of_labels * spread_of_gray);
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

std::optional<LabelFit> StatedFit(const LabelFile& file, const SlideInfo& slide) {
  const std::optional<Level0Position> corner = file.corner_um();
  const double mpp = file.mpp().value_or(0);
  if (!corner || !slide.scale || mpp <= 0) return std::nullopt;
  const double x = std::round((corner->x - slide.corner_um.x) / mpp);
  const double y = std::round((corner->y - slide.corner_um.y) / mpp);
  const double stated = mpp / slide.scale->mpp_x;
  const double factor = std::abs(stated - std::round(stated)) < 1e-3 ? std::round(stated) : stated;
  // Labels that cover the slide keep the place on the stage that a converted slide may have lost.
  if ((std::abs(x) < 1 && std::abs(y) < 1) || IsReductionOf(file.size(), slide.size(), factor)) return std::nullopt;
  const auto fits = [factor](double place, int side, int whole) {
    return place >= 0 && place + side < whole / factor + 1;
  };
  if (factor < 1 || factor > cpu::kLargestReduction || !fits(x, file.size().width, slide.size().width) ||
      !fits(y, file.size().height, slide.size().height))
    throw SlideError("the label image's scale and translation do not put it within the slide");
  return LabelFit{factor, {static_cast<int>(x), static_cast<int>(y)}};
}

void RequireNoCrop(const LabelFile& file, const LabelFit& fit, const Slide& slide, std::optional<double> level0_mpp) {
  const bool is_confirmed = file.mpp() && level0_mpp && std::abs(*file.mpp() / *level0_mpp / fit.factor - 1) < 0.01;
  if (fit.factor <= 1 || is_confirmed || FollowsPixels(file, fit, slide)) return;
  if (!fit.is_assumed && !FollowsPixels(file, {}, slide)) return;
  throw SlideError(
      "the label image of {} x {} pixels seems to be a crop, since as a reduction by {:.4g} its labels do not lie on "
      "what the slide shows; export them for the whole slide, or if it is a reduction, say so with {}--set "
      "resolution={:.9g}um",
      file.size().width, file.size().height, fit.factor, level0_mpp ? "" : "--mpp 1 ",
      fit.factor * level0_mpp.value_or(1));
}

}  // namespace slidemill
