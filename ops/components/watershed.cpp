#include "kernels/cpu/watershed.h"
#include "kernels/gpu/floods.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

cpu::Relief ReliefOf(const Arguments& args) {
  return args.Is("from", "peaks") ? cpu::Relief::kPeaks : cpu::Relief::kValleys;
}

Value WatershedOnCpu(const Call& call) {
  return call.With<Gray8, Gray16>(0, [&](const auto& image) {
    return cpu::Watershed(image, call.In<Labels>(1), call.In<Mask>(2), call.args.connectivity(), ReliefOf(call.args));
  });
}

DeviceResult WatershedOnDevice(const DeviceCall& call) {
  return gpu::Watershed(call.stream, call.Image(0), call.Image(1), call.Image(2), call.args.connectivity(),
                        ReliefOf(call.args));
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
    .spread = Spread::kOverClump,
    .clump_input = 2,
    .speedup = 5,
    .on_cpu = WatershedOnCpu,
    .on_device = WatershedOnDevice,
};

}  // namespace slidemill
