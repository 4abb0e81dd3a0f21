// The user's label image, as the survey and the tiles see it. All of it throws SlideError.
#pragma once

#include "input/labels/label_file.h"

namespace slidemill {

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
  int64_t labels = 0;
  bool may_be_binary = false;  // its one label is 1, or the largest of 8 or 16 bits
};

// Reads the whole file, since the parts of one label may lie anywhere.
LabelCensus TakeCensus(const LabelFile& file, int max_object_size, MemoryLimit memory);

Labels ReadLabels(const LabelFile& file, const Rect& window, const std::vector<LargeLabel>& large);

}  // namespace slidemill
