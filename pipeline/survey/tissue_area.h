// Which of an overview's cells count for the area of the tissue.
#pragma once

#include "core/image.h"
#include "core/mask.h"

namespace slidemill {

// Closes the gaps of up to twice that radius. Both sizes are in microns.
Mask CloseGaps(const Mask& tissue, double radius, double microns_per_pixel);
// Fills the lumens and tears that the tissue encloses, but for those so large that they are glass.
Mask FillLumens(const Mask& tissue, double microns_per_pixel);

// The tissue with its fat and its lumens, but without the glass between its fragments. `stained` holds the cells that
// show any stain, and `closed` is that with all gaps closed that could be fat.
Mask SolidTissue(const Rgb& overview, Color glass, const Mask& stained, const Mask& closed, double microns_per_pixel);

// Fat cells and the spaces in loose tissue are up to twice as wide, in microns.
inline constexpr double kRadiusOfFatCell = 64;

}  // namespace slidemill
