// overview.png, and a slide's part of the report.
#pragma once

#include <functional>

#include "core/region_map.h"
#include "results/digest.h"

namespace slidemill {

inline constexpr int kThumbnailSide = 768;

struct PictureSource {
  Rgb thumbnail;
  std::function<Rgb(const Rect&)> read_level0;
};

// `regions` may be null. Throws OutputError.
void PublishPictures(PictureSource source, const Survey& survey, const RegionMap* regions, const Digest& digest,
                     const SlideFolder& folder);

}  // namespace slidemill
