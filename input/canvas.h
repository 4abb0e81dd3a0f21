// A slide without the black canvas that some programs put around the scan.
#pragma once

#include "core/tissue_mask.h"
#include "input/slide.h"

namespace slidemill {

// Within `canvas`, whose cells are sized in level-0 pixels, black reads as the background. Only level 0 is changed. The
// slide must outlive the result.
std::unique_ptr<Slide> CoverCanvas(const Slide& slide, const TissueMask& canvas);

}  // namespace slidemill
