// Launches the wavelet kernels. Each gives the bits of its namesake in kernels/cpu.
#pragma once

#include "kernels/cpu/sub_bands.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

// The images hold floats.
std::vector<Image> Decompose(Stream& stream, Image signal, const cpu::WaveletFilter& filter, int levels,
                             cpu::Dimensions dimensions);
Image Recompose(Stream& stream, std::vector<Image> bands, const cpu::WaveletFilter& filter, cpu::Dimensions dimensions);

// Calls edit(sub-bands, plane) for each plane.
Image EditSubBands(Stream& stream, const Image& image, const Rect& domain, const cpu::WaveletFilter& filter, int levels,
                   int offset, const std::function<void(cpu::SubBands&, int)>& edit);

}  // namespace slidemill::gpu
