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

// Each pixel of `found` stands for `factor` x `factor` of `truth`. Two empty images agree fully.
Accuracy Score(const Plane<uint32_t>& truth, const Plane<uint32_t>& found, int factor);

}  // namespace slidemill
