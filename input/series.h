// Which of the images in a file is the slide.
#pragma once

#include "input/slide.h"

namespace slidemill {

struct SeriesCandidate {
  std::string name;
  Size size;  // none if the image is in another file
  std::optional<RecordedScale> scale;
};

// Fills in what `info` says of the series, with any warning. Throws SlideError if there is none such as is `wanted`.
void ChooseAmongSeries(const std::vector<SeriesCandidate>& images, std::optional<int> wanted, SlideInfo& info);

// Whether the two have one shape, but for rounding.
bool HasShapeOf(Size reduced, Size whole);

}  // namespace slidemill
