// How an image output differs from the slide: the entropy of each, and the PSNR between them, before any JPEG.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// Within `core` of the window. `image` is a colour image, an 8-bit grey one or a mask.
StepCounts CompareImages(const Rgb& slide, const Value& image, const Rect& core);

int64_t PixelsCompared(const StepCounts& counts);

// The entropies are those of the grey levels, in bits. A grey image is compared with the slide's grey levels.
// The PSNR is undefined for a mask, and where nothing differs.
StepFigures SummarizeComparison(const StepCounts& counts);

}  // namespace slidemill
