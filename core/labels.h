// Sparse images: labelled regions, and the objects that a tile reports, both as runs of pixels.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/geometry.h"

namespace slidemill {

enum class Connectivity { kFour = 4, kEight = 8 };

// The pixels x0 <= x < x1 of row y.
struct Run {
  int y;
  int x0;
  int x1;
  uint32_t label;

  int length() const { return x1 - x0; }
  Rect box() const { return {x0, y, x1, y + 1}; }
  bool operator==(const Run&) const = default;
};

// A label image. Its runs are in raster order and as long as they can be. Labels go from 0 to count - 1 in
// the order of their anchors: a region's anchor is its first pixel in raster order.
struct Labels {
  Size size;
  uint32_t count = 0;
  std::vector<Run> runs;
};

// One region: its runs in raster order, and their bounding box.
struct Object {
  std::span<const Run> runs;
  Rect box;
  int area = 0;

  Point anchor() const { return {runs[0].x0, runs[0].y}; }
};

// Regions with their runs brought together, in the order of their anchors.
struct Objects {
  Objects() = default;
  Objects(Objects&&) = default;  // a copy's spans would point into the original
  Objects& operator=(Objects&&) = default;

  std::vector<Object> list;
  std::vector<Run> runs;
  int64_t oversize_area = 0;  // pixels of the regions that were left out for their size
};

}  // namespace slidemill
