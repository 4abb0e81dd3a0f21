// Splits a mask into nuclei by the votes of its pixels for their centres.
#pragma once

#include "core/image.h"
#include "core/labels.h"
#include "core/mask.h"

namespace slidemill::cpu {

// A pixel points to the pixel at its offset, which `right` and `down` hold as 128 + 4 * pixels, rounded up at halves
// and clamped to the image. Where that lies outside its 8-connected region of the mask, it points to itself.
//
// Each pixel of the mask follows two such pointers, and votes for the pixel at the end. A centre is an 8-connected
// region of the mask's pixels that have `least_votes` in their 3 x 3 neighbourhood. A label is an 8-connected region of
// pixels that have voted for the same centre, or for none.
Labels SplitByVotes(const Mask& mask, const Gray8& right, const Gray8& down, int least_votes);

}  // namespace slidemill::cpu
