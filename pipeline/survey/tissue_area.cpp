#include "pipeline/survey/tissue_area.h"

#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/pointwise.h"

namespace slidemill {
namespace {

// How much darker than the glass each cell is. Colour is left aside, since JPEG smears it over the glass.
Gray8 ShadeOf(const Rgb& overview, Color glass) {
  Rgb one_cell({1, 1});
  one_cell.Set(0, 0, glass);
  return cpu::Subtract(Gray8(overview.size(), cpu::Grayscale(one_cell)(0, 0)), cpu::Grayscale(overview));
}

// A cell on the outline counts if tissue covers half of it, as its shade tells beside those of the cells within.
Mask TrimOutline(const Mask& solid, const Gray8& shade) {
  const Mask inner = cpu::Erode(solid, cpu::Disk(1));
  Mask covered(solid.size());
  for (const Run& run : cpu::FindRuns(cpu::Subtract(solid, inner))) {
    for (int x = run.x0; x < run.x1; ++x) {
      const Rect around = Rect::At({x, run.y}, {1, 1}).Grown(1).Intersection(Rect::Of(solid.size()));
      int excess = 0;
      for (int row = around.y0; row < around.y1; ++row) {
        for (int column = around.x0; column < around.x1; ++column)
          excess += inner(column, row) ? 2 * shade(x, run.y) - shade(column, row) : 0;
      }
      if (excess >= 0) covered.Set(x, run.y);
    }
  }
  return cpu::Or(inner, covered);
}

}  // namespace

Mask CloseGaps(const Mask& tissue, double radius, double microns_per_pixel) {
  const cpu::Disk gap(radius / microns_per_pixel);
  return cpu::Erode(cpu::Dilate(tissue, gap), gap);
}

Mask FillLumens(const Mask& tissue, double microns_per_pixel) {
  constexpr double kLargestLumen = 400;
  return cpu::FillHoles(tissue, static_cast<int>(kLargestLumen / microns_per_pixel));
}

// A wide gap is fat where thin walls bound it, and glass where thick tissue does.
Mask SolidTissue(const Rgb& overview, Color glass, const Mask& stained, const Mask& closed, double microns_per_pixel) {
  constexpr double kRadiusOfCrack = 12;
  constexpr int kFaintestWall = 5;
  const Gray8 shade = ShadeOf(overview, glass);
  const double thickness = std::max(1.5, kRadiusOfCrack / microns_per_pixel);
  const Mask near_thick = cpu::Dilate(cpu::Erode(stained, cpu::Disk(thickness)), cpu::Disk(2 * thickness));
  const Mask shaded = cpu::And(cpu::Or(stained, cpu::InRange<uint8_t>(shade, kFaintestWall, 255)), closed);
  const Mask fat = CloseGaps(cpu::Subtract(shaded, near_thick), kRadiusOfFatCell, microns_per_pixel);
  const Mask whole = CloseGaps(cpu::Or(stained, fat), kRadiusOfCrack, microns_per_pixel);
  return TrimOutline(cpu::And(FillLumens(whole, microns_per_pixel), closed), shade);
}

}  // namespace slidemill
