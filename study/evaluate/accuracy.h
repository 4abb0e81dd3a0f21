// How well found objects agree with true ones.
#pragma once

#include "core/image.h"

namespace slidemill {

struct Accuracy {
  double aji = 0;  // the aggregated Jaccard index (Kumar and others, 2017)
  double dice = 0;
  double f1 = 0;  // of the pairs whose intersection is more than half of their union
  double pq = 0;  // panoptic quality (Kirillov and others, 2019)
};

// Each pixel of level 0 gets the label of the analysis pixel under its centre.
Plane<uint32_t> LabelsAtLevel0(const Plane<uint32_t>& labels, Size level0, double factor);

// Clears the pixels where `ignored` is not 0, and all of each object that lies mostly there.
void LeaveOut(const Plane<uint32_t>& ignored, Plane<uint32_t>& labels);

// The two images are of one size. Two empty images agree fully.
Accuracy Score(const Plane<uint32_t>& truth, const Plane<uint32_t>& found);

}  // namespace slidemill
