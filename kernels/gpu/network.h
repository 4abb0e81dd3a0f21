// Launches the kernels that give the bytes of cpu::RunNetwork.
#pragma once

#include "kernels/cpu/network.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

Image RunNetwork(Stream& stream, const cpu::Network& network, const Image& rgb, const Rect& domain);

}  // namespace slidemill::gpu
