// Launches the kernels that find, measure and choose connected regions.
#pragma once

#include "core/tissue_mask.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

Image LabelRegions(Stream& stream, const Image& mask, Connectivity connectivity);

// The regions with least <= area <= most, as labels or as a mask.
Image KeepByArea(Stream& stream, const Image& labels, int least, int most, bool as_labels);

// A mask of the regions that hold a pixel of `marks`.
Image KeepMarked(Stream& stream, const Image& labels, const Image& marks);

Image FillHoles(Stream& stream, const Image& mask, int largest);

// The regions that are no wider or taller than `largest`, and are anchored on tissue in the core. The labels cover
// `window`, and both rectangles lie in the analysis image.
Objects OwnObjects(Stream& stream, const Image& labels, int largest, const Rect& window, const Rect& core,
                   const TissueMask& tissue);

}  // namespace slidemill::gpu
