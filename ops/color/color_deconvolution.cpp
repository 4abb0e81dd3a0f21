#include "core/error.h"
#include "kernels/gpu/pixels.h"
#include "ops/color/glass.h"
#include "ops/color/stain_vectors.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

int StainIndex(const Arguments& args) {
  if (args.IsNumber("stain")) return args.Whole("stain") - 1;
  if (args.Is("stain", "eosin") && args.Is("stains", "hdab")) throw UsageError("hdab has no eosin; use stains: he");
  if (args.Is("stain", "dab") && args.Is("stains", "he")) throw UsageError("he has no DAB; use stains: hdab");
  if (args.Is("stain", "hematoxylin")) return 0;
  return args.Is("stain", "residual") ? 2 : 1;
}

cpu::Vector3 StainWeights(const Arguments& args) { return WeightsOf(StainsOf(args, "stains"), StainIndex(args)); }

double StainInGlass(const Arguments& args) { return cpu::Dot(StainWeights(args), DensityOfGlass(args)); }

Type CheckedDensity(const Signature& step) {
  StainWeights(step.args);
  return TypeOfDensity(step);
}

std::unique_ptr<Estimator> StainsIfAskedFor(const Signature& step) {
  return step.args.Is("stains", "auto") ? MakeStainEstimator(step.args) : nullptr;
}

}  // namespace

extern const Operation kColorDeconvolution{
    .name = "color_deconvolution",
    .summary = "The optical density of one stain (Ruifrok and Johnston), in steps of 1/1024",
    .inputs = {{"image", Kind::kRgb}},
    .parameters = {Integer("stain", "Which stain, by name or by its place among the vectors")
                       .Between(1, 3)
                       .Or({"hematoxylin", "eosin", "dab", "residual"}),
                   Numbers("stains",
                           "Each stain's red, green and blue density. After two, the third is their cross product. "
                           "`auto` finds two on each slide, by Macenko's method")
                       .Between(-1000, 1000)
                       .Or({"he", "hdab", "auto"})
                       .Default("he"),
                   GlassParameter()},
    .version = 2,
    .output = CheckedDensity,
    .estimator = StainsIfAskedFor,
    .works_under_objects = true,
    .on_cpu = [](const Call& call) -> Value {
      return cpu::StainDensity(call.In<Rgb>(), StainWeights(call.args), call.under, StainInGlass(call.args));
    },
    .on_device =
        [](const DeviceCall& call) {
          return gpu::StainDensity(call.stream, call.Image(), StainWeights(call.args), StainInGlass(call.args));
        },
};

}  // namespace slidemill
