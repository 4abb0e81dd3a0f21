#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/maxima.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/cpu/votes.h"
#include "kernels/gpu/components.h"
#include "kernels/gpu/floods.h"
#include "kernels/gpu/pixels.h"
#include "kernels/gpu/votes.h"
#include "ops/network/maps.h"

namespace slidemill {
namespace {

constexpr int kLowestPeak = 97;  // of the core map

// The core map is cleared outside the mask, so that each region of the mask is split by itself.
Labels SplitAtPeaks(const Mask& mask, const Gray8& core, int h) {
  Gray8 within(mask.size(), 0);
  for (const Run& run : cpu::FindRuns(mask)) CopyPixels(core, run.box(), within, run.box().origin());
  const Mask peaks = cpu::And(cpu::HMaxima<uint8_t>(within, h), cpu::InRange<uint8_t>(within, kLowestPeak, 255));
  return cpu::Watershed(within, cpu::LabelRegions(peaks, Connectivity::kEight), mask, Connectivity::kEight,
                        cpu::Relief::kPeaks);
}

gpu::Image SplitAtPeaks(Stream& stream, const gpu::Image& mask, const gpu::Image& core, int h) {
  const gpu::Image within = gpu::Combine(stream, core, mask, gpu::kRuleMin);
  const gpu::Image peaks = gpu::Combine(stream, gpu::HMaxima(stream, within, h),
                                        gpu::InRange(stream, within, kLowestPeak, 255), gpu::kRuleMin);
  return gpu::Watershed(stream, within, gpu::LabelRegions(stream, peaks, Connectivity::kEight), mask,
                        Connectivity::kEight, cpu::Relief::kPeaks);
}

bool TakesVotes(const Call& call) { return LayoutOfMaps(call, 0).has_offsets && call.args.Is("by", "votes"); }

Value SplitNucleiOnCpu(const Call& call) {
  const Value& maps = *call.inputs[0];
  if (!TakesVotes(call)) return SplitAtPeaks(call.In<Mask>(1), MapOf(maps, MapLayout::kCore), call.args.Whole("h"));
  return cpu::SplitByVotes(call.In<Mask>(1), MapOf(maps, MapLayout::kOffsets), MapOf(maps, MapLayout::kOffsets + 1),
                           call.args.Whole("votes"));
}

DeviceResult SplitNucleiOnDevice(const DeviceCall& call) {
  if (TakesVotes(call))
    return gpu::SplitByVotes(call.stream, call.Image(1), call.Image(0), MapLayout::kOffsets, call.args.Whole("votes"));
  return SplitAtPeaks(call.stream, call.Image(1), gpu::Channel(call.stream, call.Image(0), MapLayout::kCore),
                      call.args.Whole("h"));
}

}  // namespace

extern const Operation kSplitNuclei{
    .name = "split_nuclei",
    .summary =
        "Parts a mask into nuclei. Either each pixel votes for the centre that the network's offsets point to, or the "
        "peaks of the core map seed a watershed",
    .inputs = {{"maps", kNetworkMaps}, {"mask", Kind::kMask}},
    .parameters = {Choice("by", "A model of format 1 or 2 has no offsets, and always takes peaks", {"votes", "peaks"})
                       .Default("votes"),
                   Integer("votes", "A centre needs so many within 3 x 3 pixels").Between(1, 10000).Default("20"),
                   Integer("h", "Lower peaks are flattened").Between(0, 255).Default("8")},
    .output =
        [](const Signature& step) {
          LayoutOfMaps(step, 0);
          return Type{Kind::kLabels};
        },
    .spread = Spread::kOverClump,
    .clump_input = 1,
    .on_cpu = SplitNucleiOnCpu,
    .on_device = SplitNucleiOnDevice,
};

}  // namespace slidemill
