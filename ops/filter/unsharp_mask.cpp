#include "core/error.h"
#include "kernels/cpu/gaussian.h"
#include "kernels/gpu/pixels.h"
#include "ops/color/each_channel.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

int UnsharpRadius(const Arguments& args) { return args.Whole("size") / 2; }

Type CheckedOddSize(const Signature& step) {
  const int size = step.args.Whole("size");
  if (size % 2 == 0) throw UsageError("size must be odd, so that the kernel has a centre; try {}", size + 1);
  return step.input_types[0];
}

cpu::GaussianWeights UnsharpWeights(const Arguments& args) {
  return cpu::MakeGaussianWeights(args.Number("sigma"), UnsharpRadius(args));
}

Value UnsharpMaskOnCpu(const Call& call) {
  const cpu::GaussianWeights weights = UnsharpWeights(call.args);
  const double amount = call.args.Number("amount");
  return call.With<Rgb, Gray8>(0, [&](const auto& image) {
    return OnEachChannel(image, [&](const Gray8& channel) { return cpu::UnsharpMask(channel, weights, amount); });
  });
}

}  // namespace

extern const Operation kUnsharpMask{
    .name = "unsharp_mask",
    .summary = "Sharpens each channel f to f + amount * (f - blurred f), rounded and clamped. Edge pixels repeat",
    .inputs = {{"image", Kind::kRgb | Kind::kGray8}},
    .parameters =
        {Integer("size", "Side of the Gaussian kernel, an odd number of pixels").Between(1, 513).Default("3"),
         Length("sigma", "Standard deviation of the Gaussian").Between(0.01, 256).Default("1px"),
         Number("amount", "How much of the detail is added").Between(0, cpu::kLargestUnsharpAmount).Default("1")},
    .output = CheckedOddSize,
    .reach = UnsharpRadius,
    .on_cpu = UnsharpMaskOnCpu,
    .on_device =
        [](const DeviceCall& call) {
          return gpu::UnsharpMask(call.stream, call.Image(), UnsharpWeights(call.args), call.args.Number("amount"));
        },
};

}  // namespace slidemill
