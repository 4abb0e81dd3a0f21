// overview.png, and a slide's part of the report.
#pragma once

#include <functional>

#include "core/region_map.h"
#include "store/distributions.h"
#include "store/folders.h"

namespace slidemill {

struct PictureSource {
  Rgb thumbnail;
  std::function<Rgb(const Rect&)> read_level0;
};

// `regions` may be null. Throws OutputError.
void PublishPictures(PictureSource source, const Survey& survey, const RegionMap* regions,
                     const Distributions& distributions, const SlideFolder& folder);

}  // namespace slidemill
