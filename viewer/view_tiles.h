// The square pictures from which the page puts a view together.
#pragma once

#include "core/tissue_mask.h"
#include "input/slide.h"
#include "viewer/coloring.h"

namespace slidemill {

struct ViewTile {
  static constexpr int kSide = 256;

  double factor;  // level-0 pixels along one of its own, which is a power of two
  Point origin;   // in its own pixels, from the slide's corner

  Rect Area() const { return Rect::At(origin, {kSide, kSide}); }
};

// Gives a JPEG. Throws SlideError.
std::string DrawSlideTile(const Slide& slide, const ViewTile& tile);

// The next three are PNGs that are clear where there is nothing. The mask's cells are in level-0 pixels.
std::string DrawMaskTile(const TissueMask& mask, Color color, Size slide, const ViewTile& tile);
// The runs are in pixels that are `factor` times those of level 0, and their labels are among the classes.
std::string DrawRunsTile(std::span<const Run> runs, const std::vector<ObjectClass>& classes, double factor, int opacity,
                         const ViewTile& tile);
// Draws outlines from near, filled shapes from further away, and a density from afar.
std::string DrawObjectsTile(ShownObjects& objects, const Coloring& coloring, const ViewTile& tile);

}  // namespace slidemill
