#include <cmath>

#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/logic/otsu.h"

namespace slidemill {
namespace {

constexpr double kLowGray = 50;
constexpr double kHighGray = 150;

std::unique_ptr<Estimator> ClassMeansIfAskedFor(const Signature& step) {
  if (!step.args.Is("low", "otsu") && !step.args.Is("high", "otsu")) return nullptr;
  return MakeOtsuEstimator([args = step.args, encoding = step.input_types[0].encoding](const OtsuSplit& split) {
    Estimates estimates;
    if (args.Is("low", "otsu")) estimates.values["low"] = encoding.Decode(split.low_mean);
    if (args.Is("high", "otsu")) estimates.values["high"] = encoding.Decode(split.high_mean);
    return estimates;
  });
}

std::vector<uint8_t> TableOf(const Signature& step) {
  const Kind kind = step.input_types[0].kind;
  const Encoding& encoding = step.input_types[0].encoding;
  const double low = step.args.Number("low");
  const double contrast = std::max({step.args.Number("high") - low, step.args.Number("least_contrast"), encoding.step});
  std::vector<uint8_t> table(kind == Kind::kGray8 ? 256 : 65536);
  for (int stored = 0; stored < std::ssize(table); ++stored) {
    table[stored] = std::lround(
        std::clamp(kLowGray + (kHighGray - kLowGray) * (encoding.Decode(stored) - low) / contrast, 0.0, 255.0));
  }
  return table;
}

Value RescaleOnCpu(const Call& call) {
  return call.With<Gray8, Gray16>(0, [&](const auto& image) { return cpu::LookUp(image, TableOf(call)); });
}

Type CheckedGray(const Signature& step) {
  const Arguments& args = step.args;
  if (args.IsNumber("low") && args.IsNumber("high") && args.Number("low") >= args.Number("high"))
    throw UsageError("low must be below high");
  return {Kind::kGray8};
}

DeviceResult RescaleOnDevice(const DeviceCall& call) {
  gpu::Image out = gpu::NewImage(call.stream, call.Image().size);
  gpu::LookUp(call.stream, call.Image(), TableOf(call), out, 0);
  return out;
}

Parameter Anchor(std::string name, std::string help) {
  return Level(std::move(name), std::move(help)).Between(-1e6, 1e6).Or({"otsu"}).Default("otsu");
}

std::vector<Parameter> RescaleParameters() {
  return {Anchor("low", "`otsu` is the mean of the lower of Otsu's two classes, over the slide's tissue"),
          Anchor("high", "`otsu` is the mean of the upper one"),
          Level("least_contrast", "`high` is taken to be at least this far above `low`, so that noise is not stretched")
              .Default("0")};
}

}  // namespace

extern const Operation kRescale{
    .name = "rescale",
    .summary =
        "An 8-bit image in which `low` is 50 and `high` 150, so that pale and dark slides take the same thresholds",
    .inputs = {{"image", Kind::kGray}},
    .parameters = RescaleParameters(),
    .output = CheckedGray,
    .estimator = ClassMeansIfAskedFor,
    .on_cpu = RescaleOnCpu,
    .on_device = RescaleOnDevice,
};

extern const Operation kRescaleBy{
    .name = "rescale_by",
    .summary =
        "As `rescale`, but `otsu` counts only the pixels of a mask, so that a strong stain cannot hide a pale one",
    .inputs = {{"image", Kind::kGray}, {"sample", Kind::kMask}},
    .parameters = RescaleParameters(),
    .output = CheckedGray,
    .estimator = ClassMeansIfAskedFor,
    .on_cpu = RescaleOnCpu,
    .on_device = RescaleOnDevice,
};

}  // namespace slidemill
