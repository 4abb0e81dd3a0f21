// The background around each object. A pixel goes to the nearest labelled pixel, and among equals to the first in
// raster order. So a ring stops half-way to a neighbour, and does not depend on how labels are numbered.
#pragma once

#include "core/labels.h"

namespace slidemill::cpu {

inline constexpr int kWidestRing = 64;

// `labels` holds the objects and all their neighbours.
Objects Rings(const Objects& objects, const Labels& labels, double width);

// From runs whose label is the index of their owner, and which are in raster order for each.
Objects GatherRings(std::vector<Run> runs, size_t owners);

}  // namespace slidemill::cpu
