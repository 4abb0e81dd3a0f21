#include <cmath>

#include "kernels/cpu/gaussian.h"
#include "kernels/gpu/pixels.h"
#include "ops/color/each_channel.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

int BlurRadius(const Arguments& args) { return static_cast<int>(std::lround(4 * args.Number("sigma"))); }

cpu::GaussianWeights BlurWeights(const Arguments& args) {
  return cpu::MakeGaussianWeights(args.Number("sigma"), BlurRadius(args));
}

Value GaussianOnCpu(const Call& call) {
  const cpu::GaussianWeights weights = BlurWeights(call.args);
  return call.With<Rgb, Gray8, Gray16>(0, [&](const auto& image) {
    return OnEachChannel(image, [&](const auto& channel) { return cpu::Gaussian(channel, weights); });
  });
}

}  // namespace

extern const Operation kGaussian{
    .name = "gaussian",
    .summary = "Blurs with a normalised Gaussian, cut off at four sigmas. Edge pixels repeat",
    .inputs = {{"image", Kind::kRgb | Kind::kGray}},
    .parameters = {Length("sigma", "Standard deviation").Between(0.01, 64)},
    .reach = BlurRadius,
    .on_cpu = GaussianOnCpu,
    .on_device =
        [](const DeviceCall& call) { return gpu::Gaussian(call.stream, call.Image(), BlurWeights(call.args)); },
};

}  // namespace slidemill
