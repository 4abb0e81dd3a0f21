// Launches the kernels whose values spread over the image. Each gives the bytes of its namesake in kernels/cpu.
#pragma once

#include "kernels/cpu/watershed.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

Image ReconstructSteps(Stream& stream, const Image& marker, const Image& limit, Connectivity connectivity, int steps);
Image Reconstruct(Stream& stream, const Image& marker, const Image& limit, Connectivity connectivity);
Image HMaxima(Stream& stream, const Image& image, int h);
Image Watershed(Stream& stream, const Image& image, const Image& markers, const Image& mask, Connectivity connectivity,
                cpu::Relief relief);

}  // namespace slidemill::gpu
