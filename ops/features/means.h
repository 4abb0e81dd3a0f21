// The mean of an image under each object, as stored. An object without a ring has none.
#pragma once

#include <numeric>

#include "kernels/gpu/measures.h"
#include "ops/features/per_object.h"
#include "ops/operation.h"

namespace slidemill {

template <class T>
Features MeansUnder(const Objects& objects, const Plane<T>& image) {
  using Samples = std::vector<uint16_t>;
  return MeasureEach<Samples>(objects, 1, [&](const Object& object, Samples& buffer, double* row) {
    const std::span<uint16_t> samples = cpu::TakeSamples(image, object, cpu::Probe::kValue, buffer);
    *row = static_cast<double>(std::accumulate(samples.begin(), samples.end(), int64_t{0})) / object.area;
  });
}

// A table for each plane of the image, from `first_plane` on. The objects are the call's first input.
inline std::vector<Features> MeansOfPlanes(const DeviceCall& call, const gpu::Image& image, int first_plane) {
  const auto& objects = call.In<Objects>();
  const std::span<const long> sums = gpu::SumPlanes(call.stream, call.Table(), image, first_plane);
  std::vector<Features> means(image.planes - first_plane);
  for (size_t plane = 0; plane < means.size(); ++plane) {
    means[plane] = FillRows(objects, 1, [&](size_t i, double* row) {
      *row = static_cast<double>(sums[i * means.size() + plane]) / objects.list[i].area;
    });
  }
  return means;
}

inline Features MeansUnder(const DeviceCall& call, const gpu::Image& image) { return MeansOfPlanes(call, image, 0)[0]; }

}  // namespace slidemill
