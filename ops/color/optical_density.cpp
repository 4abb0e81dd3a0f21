#include "kernels/gpu/pixels.h"
#include "ops/color/glass.h"
#include "ops/color/stain_vectors.h"

namespace slidemill {
namespace {

cpu::Vector3 ChannelWeights(const Arguments& args) {
  return {args.Number("red"), args.Number("green"), args.Number("blue")};
}

double DensityInGlass(const Arguments& args) { return cpu::Dot(ChannelWeights(args), DensityOfGlass(args)); }

Parameter Weight(const char* channel) { return Number(channel, "That channel's weight").Between(-4, 4).Default("0"); }

}  // namespace

extern const Operation kOpticalDensity{
    .name = "optical_density",
    .summary = "A weighted sum of the channels' optical densities, in steps of 1/1024",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {Weight("red"), Weight("green"), Weight("blue"), GlassParameter()},
    .version = 2,
    .output = TypeOfDensity,
    .works_under_objects = true,
    .on_cpu = [](const Call& call) -> Value {
      return cpu::StainDensity(call.In<Rgb>(), ChannelWeights(call.args), call.under, DensityInGlass(call.args));
    },
    .on_device =
        [](const DeviceCall& call) {
          return gpu::StainDensity(call.stream, call.Image(), ChannelWeights(call.args), DensityInGlass(call.args));
        },
};

}  // namespace slidemill
