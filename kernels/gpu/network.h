// Launches the kernels that give the bytes of cpu::RunNetwork.
#pragma once

#include <span>

#include "kernels/cpu/network.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

// The maps are 0 in the areas of `glass`.
Image RunNetwork(Stream& stream, const cpu::Network& network, const Image& rgb, const Rect& domain,
                 std::span<const Rect> glass);

}  // namespace slidemill::gpu
