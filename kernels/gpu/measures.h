// Launches the kernels that measure objects. The device makes the whole numbers, and the host turns them into
// real ones with the code that the CPU uses.
#pragma once

#include "kernels/cpu/samples.h"
#include "kernels/cpu/shape.h"
#include "kernels/cpu/statistics.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

std::vector<cpu::ShapeCounts> CountShapes(Stream& stream, const ObjectTable& table);

// `table` holds `objects`.
std::vector<cpu::Statistics> Summarize(Stream& stream, const Objects& objects, const ObjectTable& table,
                                       const Image& image, cpu::Probe probe, cpu::Bins bins, int edge);

}  // namespace slidemill::gpu
