// Morphological reconstruction by dilation: the marker spreads, but never rises above the limit.
#pragma once

#include "core/image.h"
#include "core/labels.h"
#include "core/mask.h"

namespace slidemill::cpu {

// Starts from min(marker, limit), and takes `steps` geodesic steps: dilate by one pixel, then cut to the limit.
template <class T>
Plane<T> ReconstructSteps(const Plane<T>& marker, const Plane<T>& limit, Connectivity connectivity, int steps);
Mask ReconstructSteps(const Mask& marker, const Mask& limit, Connectivity connectivity, int steps);

// The same, until nothing changes.
template <class T>
Plane<T> Reconstruct(const Plane<T>& marker, const Plane<T>& limit, Connectivity connectivity);
Mask Reconstruct(const Mask& marker, const Mask& limit, Connectivity connectivity);
// The same, but faster where the marker reaches only a small part of the mask.
Mask ReconstructLittle(const Mask& marker, const Mask& limit, Connectivity connectivity);

}  // namespace slidemill::cpu
