// The images in a TIFF file, and which of them is the slide.
#pragma once

#include "input/series.h"
#include "input/tiff/metadata.h"
#include "input/tiff/tiff_file.h"

namespace slidemill {

// `pages` is the file's chain of directories. It fills in what `info` says of the series, with any warning.
// Throws SlideError if there is none such as is `wanted`.
TiffMetadata ChooseSeries(const std::vector<TiffDirectory>& pages, std::optional<int> wanted, SlideInfo& info);

}  // namespace slidemill
