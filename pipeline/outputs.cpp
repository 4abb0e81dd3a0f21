#include "pipeline/outputs.h"

#include <array>

namespace slidemill {

std::span<const OutputKey> SingleOutputs() {
  static const std::array<OutputKey, 3> kKeys{{
      {"image", &Pipeline::image, Kind::kRgb | Kind::kGray8 | Kind::kMask, "The image that is written"},
      {"stained", &Pipeline::area_mask, Kind::kMask, "The mask whose area is reported for the slide and each region"},
      {"regions", &Pipeline::regions, Kind::kLabels, "The labels whose classes are the slide's regions"},
  }};
  return kKeys;
}

void CheckCombination(const Pipeline& pipeline, const Node& outputs) {
  if (!pipeline.CanHaveRegions() && pipeline.image == kNoStep)
    outputs.Fail(R"(outputs needs "objects:", "image:" or "stained:")");
  if (pipeline.image != kNoStep && pipeline.exclude_blur)
    outputs.Fail("an image covers the whole slide, so remove exclude_blur");
  if (pipeline.regions != kNoStep && (pipeline.regions == pipeline.objects || !pipeline.CanHaveRegions()))
    outputs.Fail(R"(regions hold other objects or a stained area; name those as "objects:" or "stained:")");
}

}  // namespace slidemill
