// The user's label image, as the survey and the tiles see it. All of it throws SlideError.
#pragma once

#include "slide/label_file.h"

namespace slidemill {

// The whole factor by which level 0 was reduced to make the labels, with partial blocks kept or dropped.
int ReductionOf(const LabelFile& file, Size level0);

// By id. It reads the whole file, since the parts of one label may lie anywhere.
std::vector<LargeLabel> FindLargeLabels(const LabelFile& file, int max_object_size);

Labels ReadLabels(const LabelFile& file, const Rect& window, const std::vector<LargeLabel>& large);

}  // namespace slidemill
