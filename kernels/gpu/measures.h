// Launches the kernels that measure objects. The device makes the whole numbers, and the host turns them into
// real ones with the code that the CPU uses.
#pragma once

#include "kernels/cpu/detail_energy.h"
#include "kernels/cpu/samples.h"
#include "kernels/cpu/shape.h"
#include "kernels/cpu/statistics.h"
#include "kernels/cpu/texture.h"
#include "kernels/gpu/image.h"

namespace slidemill::gpu {

std::vector<cpu::ShapeCounts> CountShapes(Stream& stream, const ObjectTable& table);

// The sum of each plane under each object, by object and then by plane. The sums lie in pinned memory, until the
// stream's next download.
std::span<const long> SumPlanes(Stream& stream, const ObjectTable& table, const Image& image, int first_plane);

// `table` holds `objects`.
std::vector<cpu::Statistics> Summarize(Stream& stream, const Objects& objects, const ObjectTable& table,
                                       const Image& image, cpu::Probe probe, cpu::Bins bins, int edge);

// The counts lie in pinned memory, until the stream's next download.
std::span<const cpu::PairCounts> CountPairs(Stream& stream, const ObjectTable& table, const Image& levels,
                                            int distance);

std::vector<cpu::DetailSums> SumDetails(Stream& stream, const ObjectTable& table, const Image& image, int levels);

Objects Rings(Stream& stream, const ObjectTable& table, const Image& labels, double width);

}  // namespace slidemill::gpu
