// Launches the kernels that give the bytes of cpu::ReadyNetwork.
#pragma once

#include <span>

#include "kernels/cpu/network.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

// The maps are 0 in the `unwanted` areas.
Image RunNetwork(Stream& stream, const cpu::Network& network, const Image& rgb, const Rect& domain,
                 std::span<const Rect> unwanted);

}  // namespace slidemill::gpu
