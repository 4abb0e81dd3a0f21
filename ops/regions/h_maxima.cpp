#include <cmath>

#include "kernels/cpu/maxima.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Value HMaximaOnCpu(const Call& call) {
  const double steps = std::round(call.args.Number("h") / call.input_types[0].encoding.step);
  return call.With<Gray8, Gray16>(0, [&]<class T>(const Plane<T>& image) {
    return cpu::HMaxima(image, static_cast<T>(std::min<double>(steps, std::numeric_limits<T>::max())));
  });
}

}  // namespace

extern const Operation kHMaxima{
    .name = "h_maxima",
    .summary = "The tops, down to h below each summit, of the peaks that rise more than h above their surroundings",
    .inputs = {{"image", Kind::kGray}},
    .parameters = {Level("h", "Lower peaks are flattened")},
    .output = Always(Kind::kMask),
    .on_cpu = HMaximaOnCpu,
};

}  // namespace slidemill
