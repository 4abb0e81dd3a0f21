// How far a job has come.
#pragma once

#include <algorithm>
#include <cstdint>

namespace slidemill {

struct Progress {
  int slides = 0;
  int slides_ended = 0;
  int slides_surveyed = 0;
  int64_t tiles = 0;  // of the slides surveyed so far
  int64_t computed = 0;
  int64_t resumed = 0;
  int64_t dropped = 0;  // with a slide that failed

  double TilesPerSlide() const { return static_cast<double>(tiles) / std::max(slides_surveyed, 1); }
  // Takes the slides that are yet to be surveyed to be like the others.
  double TilesLeft() const {
    return static_cast<double>(tiles - computed - resumed - dropped) + (slides - slides_surveyed) * TilesPerSlide();
  }
};

}  // namespace slidemill
