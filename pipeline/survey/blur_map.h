// Where a slide is out of focus, from some patches of it.
#pragma once

#include <mutex>
#include <optional>

#include "core/image.h"
#include "core/tissue_mask.h"

namespace slidemill {

// The map's images have one micron to the pixel.
class BlurMap {
 public:
  explicit BlurMap(Size slide);

  // Any threads may call this at once.
  void Add(const Rgb& patch, Point at);
  // Each cell is like the nearest one that could be judged. It gives nothing if none could.
  std::optional<TissueMask> Blurred() const;

 private:
  int block_;  // the side of the squares that are judged
  int cell_;
  Plane<int16_t> votes_;  // for blurred, less those for sharp
  std::mutex mutex_;
};

}  // namespace slidemill
