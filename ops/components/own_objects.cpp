#include "core/region_map.h"
#include "kernels/cpu/components.h"
#include "kernels/gpu/components.h"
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

SourceLabel SourceAt(const Labels& imported, Point pixel) {
  const auto run = std::ranges::upper_bound(imported.runs, std::pair(pixel.y, pixel.x), {},
                                            [](const Run& one) { return std::pair(one.y, one.x1); });
  return run != imported.runs.end() && run->box().Contains(pixel) ? imported.sources[run->label] : SourceLabel{};
}

Objects WithinRegions(Objects objects, const Frame& frame) {
  if (frame.regions == nullptr) return objects;
  std::erase_if(objects.list, [&](const Object& object) { return !frame.regions->RegionAt(frame.CentroidOf(object)); });
  return objects;
}

// The part of a large imported label that a window holds may well look small.
Value OwnObjectsOnCpu(const Call& call) {
  const auto& labels = call.In<Labels>();
  const Labels* imported = call.inputs.size() > 1 ? &call.In<Labels>(1) : nullptr;
  const Frame& frame = call.frame;
  const std::vector<Rect> boxes = cpu::Boxes(labels);
  cpu::Selection oversize;
  cpu::Selection owned;
  for (const Run& run : labels.runs) {
    if (run.label < owned.size()) continue;  // so this is the next label's anchor
    const bool is_oversize = std::max(boxes[run.label].width(), boxes[run.label].height()) > frame.max_object_size ||
                             (imported != nullptr && SourceAt(*imported, {run.x0, run.y}).is_large);
    const Point anchor = Point{run.x0, run.y} + frame.window.origin();
    oversize.push_back(static_cast<uint8_t>(is_oversize));
    owned.push_back(
        static_cast<uint8_t>(!is_oversize && frame.core.Contains(anchor) && frame.tissue->Contains(anchor)));
  }
  Objects objects = cpu::Gather(labels, owned);
  // Large labels that are reported as they are get their rows from the survey.
  if (imported != &labels) objects.oversize_area = TissuePixelsInCore(labels, oversize, frame);
  if (imported != nullptr) {
    for (Object& object : objects.list) object.source_id = SourceAt(*imported, object.anchor()).id;
  }
  return WithinRegions(std::move(objects), frame);
}

DeviceResult OwnObjectsOnDevice(const DeviceCall& call) {
  const Frame& frame = call.frame;
  return WithinRegions(
      gpu::OwnObjects(call.stream, call.Image(), frame.max_object_size, frame.window, frame.core, *frame.tissue),
      frame);
}

}  // namespace

const Operation kOwnObjects{
    .name = "own_objects",
    .summary =
        "The labels that fit `max_object_size` and are anchored on tissue in the tile's core, within the regions",
    .inputs = {{"labels", Kind::kLabels}},
    .output = Always(Kind::kObjects),
    .speedup = 2,
    .on_cpu = OwnObjectsOnCpu,
    .on_device = OwnObjectsOnDevice,
};

}  // namespace slidemill
