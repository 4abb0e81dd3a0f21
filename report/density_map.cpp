#include "report/density_map.h"

#include "report/drawing.h"
#include "results/journal/distributions.h"

namespace slidemill {
namespace {

// pages/style.css has the same ramp for its legend.
constexpr std::array<Color, 4> kRamp{{{45, 70, 160}, {30, 160, 150}, {130, 210, 70}, {255, 235, 40}}};

// Between the centres of the cells.
double Interpolate(const Plane<float>& cells, double x, double y) {
  x = std::clamp(x - 0.5, 0.0, cells.width() - 1.0);
  y = std::clamp(y - 0.5, 0.0, cells.height() - 1.0);
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const auto along = [&](const float* row) {
    return row[left] + (x - left) * (row[std::min(left + 1, cells.width() - 1)] - row[left]);
  };
  return along(cells.Row(top)) + (y - top) * (along(cells.ClampedRow(top + 1)) - along(cells.Row(top)));
}

Color Tinted(Color pixel, double density) {
  constexpr double kOpacity = 0.6;
  constexpr double kFadesBelow = 0.06;
  const double place = density * (kRamp.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(place), kRamp.size() - 2);
  return Blend(pixel, Blend(kRamp[stop], kRamp[stop + 1], place - static_cast<double>(stop)),
               kOpacity * std::min(density / kFadesBelow, 1.0));
}

}  // namespace

Rgb DrawSilhouette(const TissueMask& tissue, const Scale& scale, int side) {
  constexpr Color kTissueGray{222, 222, 226};
  const Size slide = scale.AnalysisSize();
  const double step = 1.0 * slide.Longest() / side;
  Rgb image({std::max(1, static_cast<int>(slide.width / step)), std::max(1, static_cast<int>(slide.height / step))});
  for (int y = 0; y < image.size().height; ++y) {
    for (int x = 0; x < image.size().width; ++x) {
      image.Set(x, y,
                tissue.Contains({static_cast<int>((x + 0.5) * step), static_cast<int>((y + 0.5) * step)}) ? kTissueGray
                                                                                                          : kWhite);
    }
  }
  return image;
}

DensityMap::DensityMap(const std::vector<int64_t>& counts, const Scale& scale, std::optional<double> top)
    : grid_(DensityGrid(scale)), cells_({grid_.columns(), grid_.rows()}) {
  const int64_t cell_area = grid_.Cell(0).size().Area();
  top_ = top.value_or(std::max<double>(std::ranges::max(counts), 1) / static_cast<double>(cell_area));
  for (int cell = 0; cell < grid_.count(); ++cell) {
    // A sliver at the slide's edge would make much of one object.
    const double density = static_cast<double>(counts[cell]) /
                           static_cast<double>(std::max(grid_.Cell(cell).size().Area(), cell_area / 2));
    cells_(cell % grid_.columns(), cell / grid_.columns()) = static_cast<float>(std::min(density / top_, 1.0));
  }
}

Color DensityMap::Tint(Color pixel, Level0Position at) const {
  return Tinted(pixel, Interpolate(cells_, at.x / grid_.cell.width, at.y / grid_.cell.height));
}

void DensityMap::TintAll(Rgb& image) const {
  const Size size = image.size();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      image.Set(x, y,
                Tint(image.At(x, y),
                     {(x + 0.5) * grid_.image.width / size.width, (y + 0.5) * grid_.image.height / size.height}));
    }
  }
}

}  // namespace slidemill
