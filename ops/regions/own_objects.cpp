#include "kernels/cpu/regions.h"
#include "kernels/gpu/regions.h"
#include "ops/catalog.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

// Counts by pixel rather than by region, since no tile need see the whole of an oversize region.
int64_t TissuePixelsInCore(const Labels& labels, const cpu::Selection& chosen, const Frame& frame) {
  int64_t count = 0;
  for (const Run& run : labels.runs) {
    if (chosen[run.label] == 0) continue;
    const Rect part = run.box().Moved(frame.window.origin()).Intersection(frame.core);
    for (int x = part.x0; x < part.x1 && !part.empty(); ++x) count += frame.tissue->Contains({x, part.y0}) ? 1 : 0;
  }
  return count;
}

Value OwnObjectsOnCpu(const Call& call) {
  const auto& labels = call.In<Labels>();
  const Frame& frame = call.frame;
  cpu::Selection oversize;
  for (const Rect& box : cpu::Boxes(labels)) {
    oversize.push_back(static_cast<uint8_t>(std::max(box.width(), box.height()) > frame.max_object_size));
  }
  cpu::Selection owned;
  for (const Run& run : labels.runs) {
    if (run.label < owned.size()) continue;  // so this is the next label's anchor
    const Point anchor = Point{run.x0, run.y} + frame.window.origin();
    owned.push_back(static_cast<uint8_t>(oversize[run.label] == 0 && frame.core.Contains(anchor) &&
                                         frame.tissue->Contains(anchor)));
  }
  Objects objects = cpu::Gather(labels, owned);
  objects.oversize_area = TissuePixelsInCore(labels, oversize, frame);
  return objects;
}

DeviceResult OwnObjectsOnDevice(const DeviceCall& call) {
  const Frame& frame = call.frame;
  return gpu::OwnObjects(call.stream, call.Image(), frame.max_object_size, frame.window, frame.core, *frame.tissue);
}

}  // namespace

const Operation kOwnObjects{
    .name = "own_objects",
    .summary = "The labels that fit `max_object_size` and are anchored on tissue in the tile's core",
    .inputs = {{"labels", Kind::kLabels}},
    .output = Always(Kind::kObjects),
    .speedup = 2,
    .on_cpu = OwnObjectsOnCpu,
    .on_device = OwnObjectsOnDevice,
};

}  // namespace slidemill
