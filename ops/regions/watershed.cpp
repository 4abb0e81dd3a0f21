#include "kernels/cpu/watershed.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Value WatershedOnCpu(const Call& call) {
  const cpu::Relief relief = call.args.Is("from", "peaks") ? cpu::Relief::kPeaks : cpu::Relief::kValleys;
  return call.With<Gray8, Gray16>(0, [&](const auto& image) {
    return cpu::Watershed(image, call.In<Labels>(1), call.In<Mask>(2), call.args.connectivity(), relief);
  });
}

}  // namespace

extern const Operation kWatershed{
    .name = "watershed",
    .summary = "Shares out a mask among the markers in it, by flooding the image. Ties go to the earliest marker",
    .inputs = {{"image", Kind::kGray}, {"markers", Kind::kLabels}, {"mask", Kind::kMask}},
    .parameters = {Choice("from", "Where the flood starts: peaks for a distance map, valleys for a gradient",
                          {"peaks", "valleys"})
                       .Default("peaks"),
                   ConnectivityParameter()},
    .output = Always(Kind::kLabels),
    .on_cpu = WatershedOnCpu,
};

}  // namespace slidemill
