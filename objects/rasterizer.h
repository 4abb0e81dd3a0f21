// Turns polygons into objects of the analysis image.
#pragma once

#include "core/region_map.h"
#include "objects/batch.h"

namespace slidemill {

// A pixel belongs to a polygon that holds its centre. Where objects overlap, it belongs to the first.
class Rasterizer {
 public:
  struct Result {
    Batch batch;                    // The batch has shapes alone, in the order of their anchors.
    std::vector<uint32_t> numbers;  // by row: how many objects were added before that one
    int64_t overlapped = 0;         // So many objects have lost pixels to others.
  };

  explicit Rasterizer(const Scale& scale) : scale_(scale), size_(scale.AnalysisSize()) {}

  // The polygons are one object, in level-0 pixels.
  void Add(const std::vector<Region::Polygon>& polygons);
  int64_t bytes() const { return static_cast<int64_t>(runs_.capacity() * sizeof(Run)); }

  // Objects that are left without a pixel have no row.
  Result Finish() &&;

 private:
  int64_t ResolveOverlaps();

  Scale scale_;
  Size size_;
  uint32_t count_ = 0;
  std::vector<Run> runs_;
  std::vector<std::pair<int, int>> crossings_;  // each as its row and the first column to its right
};

}  // namespace slidemill
