// overview.png, and a slide's part of the report.
#pragma once

#include <functional>

#include "core/region_map.h"
#include "results/folders.h"
#include "results/journal/distributions.h"

namespace slidemill {

struct SlidePictures {
  Rgb thumbnail;
  std::function<Rgb(const Rect&)> read_level0;  // for the survey's crops
  bool is_overview = false;                     // The thumbnail is an earlier run's overview, and is kept as it is.
  const RegionMap* regions = nullptr;
  bool regions_confine = true;
  std::vector<std::pair<std::string, std::vector<int64_t>>> cells_by_class;  // on the density grid
  std::vector<StepFile> files_of_steps;
};

// Throws OutputError.
void PublishPictures(SlidePictures shown, const Survey& survey, const Distributions& distributions,
                     const SlideFolder& folder);

}  // namespace slidemill
