// The exact Euclidean distance transform.
#pragma once

#include "core/image.h"
#include "core/mask.h"

namespace slidemill::cpu {

inline constexpr int kDistanceSteps = 16;  // per pixel

// floor(16 d), where d is the distance to the nearest clear pixel of the mask, and at most 65535.
// What lies outside the mask is not clear.
Gray16 DistanceTransform(const Mask& mask);

}  // namespace slidemill::cpu
