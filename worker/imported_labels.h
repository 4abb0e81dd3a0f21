// The user's label image, as the survey and the tiles see it. All of it throws SlideError.
#pragma once

#include "slide/label_file.h"

namespace slidemill {

// The whole factor by which level 0 was reduced to make the labels, with partial blocks kept or dropped.
int ReductionOf(const LabelFile& file, Size level0);

struct LabelCensus {
  struct Count {
    int64_t labels = 0;  // by their anchors
    int64_t runs = 0;
  };

  // In the cells that the area touches.
  Count CountIn(const Rect& area) const;

  Grid grid;
  std::vector<Count> cells;
  std::vector<LargeLabel> large;  // by id
};

// It reads the whole file, since the parts of one label may lie anywhere.
LabelCensus TakeCensus(const LabelFile& file, int max_object_size, MemoryLimit memory);

Labels ReadLabels(const LabelFile& file, const Rect& window, const std::vector<LargeLabel>& large);

}  // namespace slidemill
