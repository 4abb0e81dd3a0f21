#include "core/region_map.h"
#include "kernels/cpu/components.h"
#include "kernels/gpu/components.h"
#include "ops/catalog.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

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

// Calls visit(anchor, is_oversize) for each label. The part of a large imported label that a window holds may well
// look small.
template <class Visit>
void ForEachLabel(const Labels& labels, const Labels* imported, const Frame& frame, const Visit& visit) {
  const std::vector<Rect> boxes = cpu::Boxes(labels);
  uint32_t next = 0;
  for (const Run& run : labels.runs) {
    if (run.label < next) continue;
    visit(Point{run.x0, run.y} + frame.window.origin(),
          boxes[next++].size().Longest() > frame.max_object_size ||
              (imported != nullptr && SourceAt(*imported, {run.x0, run.y}).is_large));
  }
}

Value OwnObjectsOnCpu(const Call& call) {
  const auto& labels = call.In<Labels>();
  const Labels* imported = call.inputs.size() > 1 ? &call.In<Labels>(1) : nullptr;
  const Frame& frame = call.frame;
  cpu::Selection owned;
  bool has_oversize = false;
  ForEachLabel(labels, imported, frame, [&](Point anchor, bool is_oversize) {
    has_oversize = has_oversize || is_oversize;
    owned.push_back(
        static_cast<uint8_t>(!is_oversize && frame.core.Contains(anchor) && frame.tissue->Contains(anchor)));
  });
  Objects objects = cpu::Gather(labels, owned);
  if (has_oversize) objects.oversize_area = OversizePixels(labels, imported, frame);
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

// Counts by pixel rather than by region, since no tile need see the whole of an oversize region. Large labels that
// are reported as they are get their rows from the survey.
int64_t OversizePixels(const Labels& labels, const Labels* imported, const Frame& frame, const Mask* within) {
  if (imported == &labels) return 0;
  std::vector<bool> is_oversize;
  ForEachLabel(labels, imported, frame, [&](Point /*anchor*/, bool is_it) { is_oversize.push_back(is_it); });
  int64_t count = 0;
  for (const Run& run : labels.runs) {
    if (!is_oversize[run.label]) continue;
    const Rect part = run.box().Intersection(frame.CoreInWindow());
    for (int x = part.x0; x < part.x1 && !part.empty(); ++x) {
      if (frame.tissue->Contains(Point{x, run.y} + frame.window.origin()) && (within == nullptr || (*within)(x, run.y)))
        ++count;
    }
  }
  return count;
}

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
