#include "worker/slide_files.h"

#include "core/error.h"
#include "worker/imported_labels.h"

namespace slidemill {
namespace {

// Files of up to 256 MiB are hashed whole, since an edit of a few labels leaves an uncompressed one as large as it was.
constexpr uint64_t kSamplesOfLabels = 4096;

// A mistake in a slide's own file of regions fails that slide alone.
template <class Read>
auto FromRegionFile(const Read& read) try {
  return read();
} catch (const UsageError& error) {
  throw SlideError("{}", error.what());
}

std::string FingerprintOfLabels(const Path& path) try {
  return FingerprintOf(path, kSamplesOfLabels);
} catch (const SlideError& error) {
  throw SlideError("{} cannot be used as a label image: {}", path.string(), error.what());
}

}  // namespace

SlideFiles::SlideFiles(const SlideInput& input, WorkerMemory room)
    : memory(room), versions(input), slide(OpenSlideFile(input.file)) {
  if (!input.labels.empty()) labels = OpenLabelFile(input.labels, memory.limit);
  if (input.roi.empty()) return;
  region_file = FromRegionFile([&] { return ReadRegionFile(input.roi, memory.limit); });
  const Point origin = slide->info().bounds_origin;
  for (Region& region : region_file->regions) {
    ForEachCorner(region, [origin](Level0Position& corner) { corner = {corner.x + origin.x, corner.y + origin.y}; });
  }
  regions.emplace(region_file->regions, slide->info().size());
}

Frame SlideFiles::FrameAround(const Rect& core, const Plan& plan, const Survey& survey) const {
  Frame frame = plan.FrameAround(core, survey.tissue);
  if (regions) frame.regions = &*regions;
  frame.read_labels = [this, &survey](const Rect& window) { return ReadLabels(*labels, window, survey.large_labels); };
  return frame;
}

Origin OriginOf(const SlideInput& input) {
  return {.input = FingerprintOf(Path(input.file)),
          .given_mpp = input.mpp,
          .regions = input.roi.empty() ? "" : FromRegionFile([&] { return FingerprintOfRegions(input.roi); }),
          .labels = input.labels.empty() ? "" : FingerprintOfLabels(input.labels)};
}

}  // namespace slidemill
