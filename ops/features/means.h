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

// The objects are the call's first input.
inline Features MeansUnder(const DeviceCall& call, const gpu::Image& image) {
  const auto all = gpu::Summarize(call.stream, call.In<Objects>(), call.Table(), image, cpu::Probe::kValue, {}, 0);
  return FillRows(call.In<Objects>(), 1, [&](size_t i, double* row) { *row = all[i].mean; });
}

}  // namespace slidemill
