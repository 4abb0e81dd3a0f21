// A preview is a slide's survey, and then one tile around a region, with a picture of every step's result.
#pragma once

#include "api/job.h"
#include "core/file.h"
#include "core/geometry.h"

namespace slidemill {

struct PreviewResult {
  Path page;
  std::optional<size_t> objects;  // if the pipeline finds any
};

// `wanted` is in level-0 pixels. It throws the errors of core/error.h.
PreviewResult PreviewRegion(const JobOptions& options, const Rect& wanted);

}  // namespace slidemill
