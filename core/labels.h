// Sparse images: labelled regions, and the objects that a tile reports, both as runs of pixels.
#pragma once

#include <cstdint>
#include <optional>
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

// Over some pixels, their number and twice the sums of their centres.
struct PixelSums {
  int64_t area = 0;
  int64_t twice_x = 0;
  int64_t twice_y = 0;

  void Add(const Rect& row) {
    area += row.width();
    twice_x += int64_t{row.width()} * (row.x0 + row.x1);
    twice_y += int64_t{row.width()} * (row.y0 + row.y1);
  }
};

// What a label is in the user's own label image.
struct SourceLabel {
  uint32_t id = 0;
  bool is_large = false;  // over the whole slide, which a tile cannot tell
};

// A label image. Its runs are in raster order and as long as they can be. Labels go from 0 to count - 1 in
// the order of their anchors: a region's anchor is its first pixel in raster order.
struct Labels {
  Size size;
  uint32_t count = 0;
  std::vector<Run> runs;
  std::vector<SourceLabel> sources;  // By label, if they are imported. For areas of classes, the id is the class.
};

// One region: its runs in raster order, and their bounding box.
struct Object {
  std::span<const Run> runs;
  Rect box;
  int area = 0;
  uint32_t source_id = 0;  // of the imported label under its anchor, if there is one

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
  // Set if these are rings. An object may have none, so a ring's runs carry the index of theirs as their label.
  std::optional<size_t> owners;
  // If these are pieces of objects of any size, this is where they go on just outside the core. The label of a run is
  // the index of its piece.
  std::vector<Run> links;
};

// An imported label that is wider or taller than `max_object_size`. It is in analysis pixels.
struct LargeLabel {
  // Up to this width and height it is measured in a window of its own. Beyond that only its place and area are known.
  static constexpr int kLargestMeasured = 2048;

  bool IsMeasured() const { return box.size().Longest() <= kLargestMeasured; }

  uint32_t id = 0;
  Point anchor;
  Rect box;
  PixelSums sums;
};

}  // namespace slidemill
