#include "pipeline/survey/tissue.h"

#include <cmath>

#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/reconstruct.h"
#include "pipeline/survey/glass.h"
#include "pipeline/survey/pen_strokes.h"
#include "pipeline/survey/tissue_area.h"

namespace slidemill {
namespace {

// Sizes in microns.
constexpr double kMargin = 32;      // for faint edges, and nuclei that lie across them
constexpr double kMarkRadius = 10;  // a mark holds a disk of this radius, which no nucleus does
constexpr double kMarkMargin = 18;  // for a mark's blurred edge
constexpr double kShortestCanvas = 100;

constexpr Color kUsualGlass{245, 245, 245};

int Chroma(Color color) { return std::ranges::max(color) - std::ranges::min(color); }

// Bright and grey, or yellowish from the lamp. Even the palest stain is pink or blue.
bool CouldBeGlass(Color color) {
  const auto [red, green, blue] = color;
  return std::ranges::min(color) >= 205 && Chroma(color) <= 18 && red + blue - 2 * green <= 8 && blue - red <= 8;
}

// Darker than the glass, or of another tint.
bool IsStained(Color color, Color glass) {
  Color absorbed{};
  for (int c = 0; c < 3; ++c) absorbed[c] = static_cast<uint8_t>(std::max(glass[c] - color[c], 0));
  return std::ranges::max(absorbed) >= 18 || Chroma(absorbed) >= 7;
}

// Even the densest haematoxylin stays blue, and the densest DAB brown.
bool IsBlack(Color color) {
  const int brightest = std::ranges::max(color);
  return brightest <= 32 || (brightest <= 90 && Chroma(color) <= std::max(10, brightest / 4));
}

// Over tissue, all its channels are darker in proportion.
bool IsGreenInk(Color color) {
  const auto [red, green, blue] = color;
  return green >= std::min(red + 25, 2 * red + 6) && green >= blue - 20;
}

// Haematoxylin's density is 0.44 times as high in blue as in red, and somewhat less where it is thin. Blue ink
// lets more of the blue through.
bool IsBlueInk(Color color) {
  const auto [red, green, blue] = color;
  const auto density = [](int value) { return std::log(255.0 / std::max(value, 1)); };
  return red <= 100 && blue >= red + 45 && green + 10 >= red &&
         density(blue) < (red <= 30 ? 0.39 : 0.33) * density(red);
}

template <class Test>
Mask Select(const Rgb& image, const Test& test) {
  Mask mask(image.size());
  ForEachRow(mask.height(), [&](int y) {
    for (int x = 0; x < mask.width(); ++x) {
      if (test(image.At(x, y))) mask.Set(x, y);
    }
  });
  return mask;
}

struct Backdrop {
  Color glass = kUsualGlass;
  bool is_dark = false;
};

// The glass is the median of what could be glass. Pure white is what scanners fill unscanned areas with.
Backdrop ExamineBackdrop(const Rgb& image, const Mask& canvas) {
  const int step = 1 + static_cast<int>(std::sqrt(image.size().Area()) / 256);
  std::array<std::vector<uint8_t>, 3> glassy;
  size_t seen = 0;
  size_t white = 0;
  size_t dark = 0;
  for (int y = 0; y < image.size().height; y += step) {
    for (int x = 0; x < image.size().width; x += step) {
      if (canvas(x, y)) continue;
      const Color color = image.At(x, y);
      ++seen;
      white += color == kWhite ? 1 : 0;
      dark += std::ranges::max(color) < 50 ? 1 : 0;
      for (int c = 0; c < 3 && color != kWhite && CouldBeGlass(color); ++c) glassy[c].push_back(color[c]);
    }
  }
  Backdrop backdrop{.is_dark = dark > (seen - white) / 2 && glassy[0].size() <= seen / 100};
  if (white > seen / 2) backdrop.glass = kWhite;
  if (glassy[0].size() <= seen / 50) {  // The lamp may be dim or yellow.
    GlassCensus census;
    census.Add(image, 3);
    backdrop.glass = census.Glass(0.02).value_or(backdrop.glass);
  }
  for (int c = 0; c < 3 && glassy[c].size() > seen / 50; ++c) {
    std::ranges::sort(glassy[c]);
    backdrop.glass[c] = glassy[c][glassy[c].size() / 2];
  }
  return backdrop;
}

// Whether what is not black looks like a scan in brightfield: an area, and not dark in any colour.
bool SurroundsBrightfield(const Rgb& overview, const Mask& black, double microns_per_pixel) {
  const Mask inner = cpu::Erode(cpu::Invert(black), cpu::Disk(std::max(1.0, kMargin / microns_per_pixel)));
  int64_t balance = 0;
  for (const Run& run : cpu::FindRuns(inner)) {
    for (int x = run.x0; x < run.x1; ++x) balance += std::ranges::min(overview.At(x, run.y)) >= 50 ? 1 : -1;
  }
  return balance > 0;
}

// Some programs fill what was not scanned with black. That is blacker than ink, and reaches the image's edge.
Mask FindCanvas(const Rgb& overview, double microns_per_pixel) {
  const Rect whole = Rect::Of(overview.size());
  const Labels areas = cpu::LabelRegions(Select(overview, [](Color color) { return std::ranges::max(color) <= 3; }),
                                         Connectivity::kEight);
  cpu::Selection chosen;
  for (const Rect& box : cpu::Boxes(areas)) {
    const bool is_at_edge = box.Grown(1).Union(whole) != whole;
    chosen.push_back(is_at_edge && box.size().Longest() * microns_per_pixel >= kShortestCanvas ? 1 : 0);
  }
  if (std::ranges::count(chosen, 1) == 0) return Mask(overview.size());
  Mask canvas = cpu::Paint(areas, chosen);
  return SurroundsBrightfield(overview, canvas, microns_per_pixel) ? std::move(canvas) : Mask(overview.size());
}

// Dense ink is known by its colour alone, in a dot too.
Mask FindMarks(const Rgb& overview, Color glass, const Mask& colored, double microns_per_pixel) {
  const Mask inked = cpu::And(
      Select(overview, [](Color color) { return IsBlack(color) || IsGreenInk(color) || IsBlueInk(color); }), colored);
  const Mask cores = cpu::Erode(inked, cpu::Disk(std::max(1.0, kMarkRadius / microns_per_pixel)));
  return cpu::Dilate(cpu::Or(cpu::Reconstruct(cores, inked, Connectivity::kEight),
                             FindPenStrokes(overview, glass, colored, microns_per_pixel)),
                     cpu::Disk(std::max(1.5, kMarkMargin / microns_per_pixel)));
}

Mask CloseAllGaps(const Mask& stained, double microns_per_pixel) {
  return FillLumens(CloseGaps(stained, kRadiusOfFatCell, microns_per_pixel), microns_per_pixel);
}

Mask AddMargin(const Mask& tissue, double microns_per_pixel) {
  return cpu::Dilate(tissue, cpu::Disk(std::max(1.5, kMargin / microns_per_pixel)));
}

}  // namespace

// The background is the level that a tenth of the scanned cells stay below, and tissue is what is clearly brighter.
Tissue FindTissueInDark(const Gray8& overview, double microns_per_pixel) {
  constexpr int kLeastGlow = 6;
  constexpr double kRadiusBetweenNuclei = 32;
  std::array<int64_t, 256> counts{};
  for (int y = 0; y < overview.height(); ++y) {
    for (int x = 0; x < overview.width(); ++x) ++counts[overview(x, y)];
  }
  int background = 0;
  for (int64_t darker = 0; 10 * darker < overview.size().Area() - counts[0]; darker += counts[background]) ++background;
  Rgb gray;
  gray.channels = {overview.Share(), overview.Share(), overview.Share()};
  Mask glowing = Select(gray, [&](Color color) { return color[0] >= background + kLeastGlow; });
  Mask with_margin = AddMargin(CloseAllGaps(glowing, microns_per_pixel), microns_per_pixel);
  Mask solid = FillLumens(CloseGaps(glowing, kRadiusBetweenNuclei, microns_per_pixel), microns_per_pixel);
  return {std::move(solid),   std::move(with_margin), Mask(overview.size()), false,
          std::move(glowing), Mask(overview.size())};
}

// The cells along a canvas are partly black. Objects count there, but the survey takes no samples from them.
Tissue FindTissue(const Rgb& overview, double microns_per_pixel, bool exclude_marks) {
  const Mask canvas = FindCanvas(overview, microns_per_pixel);
  Mask near_canvas = cpu::Dilate(canvas, cpu::Disk(1.5));
  const Backdrop backdrop = ExamineBackdrop(overview, near_canvas);
  const Mask colored =
      cpu::Subtract(Select(overview, [&](Color color) { return IsStained(color, backdrop.glass); }), near_canvas);
  Mask marks = exclude_marks ? FindMarks(overview, backdrop.glass, colored, microns_per_pixel) : Mask(overview.size());
  const Mask unsampled = cpu::Or(marks, near_canvas);
  Mask stained = cpu::Subtract(colored, marks);
  const Mask closed = CloseAllGaps(stained, microns_per_pixel);
  const Mask with_margin = AddMargin(closed, microns_per_pixel);
  return {cpu::Subtract(SolidTissue(overview, backdrop.glass, stained, closed, microns_per_pixel), unsampled),
          cpu::Subtract(with_margin, cpu::Or(marks, canvas)),
          std::move(marks),
          backdrop.is_dark,
          std::move(stained),
          std::move(near_canvas)};
}

}  // namespace slidemill
