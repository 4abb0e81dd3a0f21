// Tells tissue from glass, pen marks and a black canvas, by colour, on a small overview of the slide.
#pragma once

#include "core/image.h"
#include "core/mask.h"

namespace slidemill {

// The side of an overview's pixel, at most, where the slide is not too large for it.
inline constexpr double kOverviewMicrons = 8;

// The side of an overview's cell, in the pixels of a slide with so many microns to each.
inline double OverviewCellFor(Size slide, double mpp) {
  constexpr double kLargestOverview = 8192;
  return std::max(kOverviewMicrons / mpp, slide.Longest() / kLargestOverview);
}

struct Tissue {
  Mask solid;   // the tissue with its fat and its lumens, whose area is reported
  Mask search;  // that, the gaps between its fragments, and a margin: where objects count
  Mask marks;   // what is left out of both
  bool is_dark_field = false;
  Mask stained;  // the tissue as it is, with all its gaps
  Mask canvas;   // the cells that are black canvas, wholly or in part
};

Tissue FindTissue(const Rgb& overview, double microns_per_pixel, bool exclude_marks);
// The overview is of one channel of fluorescence, at its usual range. It finds no marks and no canvas.
Tissue FindTissueInDark(const Gray8& overview, double microns_per_pixel);

}  // namespace slidemill
