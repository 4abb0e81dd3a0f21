// Launches the kernels that split a mask by its pixels' votes. They give the bytes of cpu::SplitByVotes.
#pragma once

#include "kernels/gpu/image.h"

namespace slidemill::gpu {

// The offsets to the right are the plane `first_map` of `maps`, and those downwards the next.
Image SplitByVotes(Stream& stream, const Image& mask, const Image& maps, int first_map, int least_votes);

}  // namespace slidemill::gpu
