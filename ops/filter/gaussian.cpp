#include <cmath>

#include "kernels/cpu/gaussian.h"
#include "ops/color/each_channel.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

int Radius(const Arguments& args) { return static_cast<int>(std::lround(4 * args.Number("sigma"))); }

Value GaussianOnCpu(const Call& call) {
  const cpu::GaussianWeights weights = cpu::MakeGaussianWeights(call.args.Number("sigma"), Radius(call.args));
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
    .reach = Radius,
    .on_cpu = GaussianOnCpu,
};

}  // namespace slidemill
