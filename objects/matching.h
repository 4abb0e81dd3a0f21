// Matches two sets of objects of one slide, by the pixels that they share.
#pragma once

#include "objects/batch.h"

namespace slidemill {

struct Matching {
  int64_t matched = 0;  // pairs whose intersection is more than half of their union
  int64_t split = 0;    // objects of A that hold most of two or more of B
  int64_t merged = 0;   // objects of B that hold most of two or more of A
  double f1 = 1;
  double aji = 1;  // The score takes A as the truth. Two empty sets agree fully.
  // The centroids of the objects that are in no pair.
  std::vector<Level0Position> only_a;
  std::vector<Level0Position> only_b;
};

// Sets of different resolutions are compared in the pixels of level 0. It holds B's shapes, and throws SlideError.
Matching MatchObjects(const ObjectSource& a, const ObjectSource& b);

// For each area of level 0, the objects' runs in it, in those pixels and from its corner. Labels count from 1.
std::vector<std::vector<Run>> RunsInAreas(const ObjectSource& objects, const std::vector<Rect>& areas);

}  // namespace slidemill
