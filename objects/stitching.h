// Makes one label image of those that a model has drawn for overlapping patches.
#pragma once

#include <span>
#include <vector>

#include "core/labels.h"

namespace slidemill {

// A patch is in the analysis image.
struct LabelledPatch {
  Rect core;              // The patches' cores do not overlap.
  Rect window;            // The model has seen this.
  std::vector<Run> runs;  // The runs are in raster order, and their labels count from 0 without gaps.
};

// A pixel gets its label from the patch whose core holds it. Two labels are one object if each reaches into the other's
// core, and they share most of the smaller one's pixels that both patches see. A label without such a partner is kept
// whole if most of it lies in its own core, and dropped otherwise. Whatever is wider or taller than `max_object_size`
// falls into its connected pieces.
//
// The result is in the frame of `area`, and the same for any area, if the patches are in raster order and include all
// within `max_object_size` of it.
Labels StitchLabels(std::span<const LabelledPatch> patches, const Rect& area, int max_object_size);

}  // namespace slidemill
