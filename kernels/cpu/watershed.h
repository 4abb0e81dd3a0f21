// The watershed from markers, with a tie rule that makes it independent of any order of work.
#pragma once

#include "core/image.h"
#include "core/labels.h"
#include "core/mask.h"

namespace slidemill::cpu {

// Whether the flood starts at high values and sinks, as on a distance map, or starts low and rises.
enum class Relief { kPeaks, kValleys };

// Shares out the mask among the markers in it, with no dividing lines. Regions without a marker get no label.
//
// A pixel's cost is the pair (flood level, steps since reaching that level), and a marker pixel's is (its own
// level, 0). A pixel takes the label of its cheapest neighbour, and among equals the earliest marker's.
template <class T>
Labels Watershed(const Plane<T>& image, const Labels& markers, const Mask& mask, Connectivity connectivity,
                 Relief relief);

}  // namespace slidemill::cpu
