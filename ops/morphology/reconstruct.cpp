#include "kernels/cpu/reconstruct.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/gpu/components.h"
#include "kernels/gpu/floods.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

std::string WarnIfUnbounded(const Signature& step) {
  if (step.args.Has("reach") || step.input_types[0].kind == Kind::kMask) return {};
  return "without a reach, the result on a grey image depends on the tile size; add, say, reach: 64px";
}

Value ReconstructOnCpu(const Call& call) {
  const Arguments& args = call.args;
  return call.With<Gray8, Gray16, Mask>(0, [&]<class Image>(const Image& marker) {
    const auto& limit = call.In<Image>(1);
    return args.Has("reach") ? cpu::ReconstructSteps(marker, limit, args.connectivity(), args.Whole("reach"))
                             : cpu::Reconstruct(marker, limit, args.connectivity());
  });
}

Mask UnmarkedPieces(const Call& call, const CutClumps& cut) {
  return cpu::Subtract(cut.pieces, cpu::ReconstructLittle(call.In<Mask>(), cut.pieces, call.args.connectivity()));
}

DeviceResult ReconstructOnDevice(const DeviceCall& call) {
  const gpu::Image& marker = call.Image(0);
  const gpu::Image& limit = call.Image(1);
  const Connectivity connectivity = call.args.connectivity();
  if (call.args.Has("reach"))
    return gpu::ReconstructSteps(call.stream, marker, limit, connectivity, call.args.Whole("reach"));
  if (call.input_types[0].kind != Kind::kMask) return gpu::Reconstruct(call.stream, marker, limit, connectivity);
  return gpu::KeepMarked(call.stream, gpu::LabelRegions(call.stream, limit, connectivity), marker);
}

}  // namespace

extern const Operation kReconstruct{
    .name = "reconstruct",
    .summary =
        "Spreads the marker by dilation, never above the limit. Of a mask, it keeps the regions that hold a marker",
    .inputs = {{"marker", Kind::kGray | Kind::kMask}, {"limit", Kind::kGray | Kind::kMask}},
    .parameters = {Length("reach", "The number of one-pixel steps. Without it, spreading goes on until nothing changes")
                       .Between(0, 1024)
                       .Optional(),
                   ConnectivityParameter()},
    .output = TypeOfBothInputs,
    .reach = [](const Arguments& args) { return args.Has("reach") ? args.Whole("reach") : 0; },
    .warning = WarnIfUnbounded,
    .spread = Spread::kOverClump,
    .clump_input = 1,
    .affected_part = UnmarkedPieces,
    .speedup = 5,
    .on_cpu = ReconstructOnCpu,
    .on_device = ReconstructOnDevice,
};

}  // namespace slidemill
