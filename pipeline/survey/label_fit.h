// How a label image lies over its slide, as far as their sizes and scales tell.
#pragma once

#include "core/units.h"
#include "input/labels/label_file.h"
#include "input/slide.h"

namespace slidemill {

struct LabelFit {
  double factor = 1;        // level-0 pixels along one of its own
  Point offset;             // of its corner, in its own pixels
  bool is_assumed = false;  // the factor is not whole, and only the sizes speak for it
};

// The image covers level 0, or else `bounds`, the part that QuPath shows, if that is not empty. Throws SlideError if it
// has the shape of neither.
LabelFit FitLabels(const LabelFile& file, Size level0, std::optional<double> level0_mpp, const Rect& bounds = {});

// Where OME-Zarr's scales and translations put the labels, if that is away from the slide's corner. Throws SlideError
// if it is not within the slide.
std::optional<LabelFit> StatedFit(const LabelFile& file, const SlideInfo& slide);

// A crop can have the size of a reduction, so this looks whether the labels then lie on what the slide shows. Throws
// SlideError if they do not, and either the fit is only assumed or they do lie on the slide's corner as they are.
void RequireNoCrop(const LabelFile& file, const LabelFit& fit, const Slide& slide, std::optional<double> level0_mpp);

}  // namespace slidemill
