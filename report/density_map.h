// Pictures of where objects are.
#pragma once

#include "core/image.h"
#include "core/tissue_mask.h"
#include "core/units.h"

namespace slidemill {

// The slide's tissue in grey, with its longer side so long. The mask lies over the analysis image.
Rgb DrawSilhouette(const TissueMask& tissue, const Scale& scale, int side);

// From counts on the density grid.
class DensityMap {
 public:
  // Without a `top`, which is per square level-0 pixel, the colours reach up to the highest density.
  DensityMap(const std::vector<int64_t>& counts, const Scale& scale, std::optional<double> top = {});

  double top() const { return top_; }
  Color Tint(Color pixel, Level0Position at) const;
  // The image shows the whole slide.
  void TintAll(Rgb& image) const;

 private:
  Grid grid_;
  double top_ = 0;
  Plane<float> cells_;  // from 0 to 1
};

}  // namespace slidemill
