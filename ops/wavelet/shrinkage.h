// What the wavelet operations share. A window is transformed as a whole, on a grid that is anchored to the slide.
// Blocks, anchored there too, only choose the thresholds for their own coefficients. So no block has an edge that could
// show.
#pragma once

#include "kernels/cpu/sub_bands.h"
#include "ops/operation.h"

namespace slidemill {

// One channel's sub-bands, block by block. Each threshold starts at zero.
struct Blocks {
  cpu::SubBands& bands;
  int channel;
  std::vector<std::vector<cpu::BandPiece>> pieces;  // by sub-band, then by block

  int approximation() const { return static_cast<int>(pieces.size()) - 1; }
  size_t count() const { return pieces[0].size(); }
};

inline constexpr float kDropAll = std::numeric_limits<float>::max();

struct Shrinkage {
  std::function<void(const Arguments&, Blocks&)> set_thresholds;
  bool measures_blocks = true;  // if not, there is no parameter `block`
  int offset = 0;               // is added to the pixels
};

// Completes a declaration that has a name, a summary, and the parameters that are its own.
Operation WaveletOperation(Operation operation, const Shrinkage& shrinkage);

// The window with a margin for the filter, out to the grid of the coarsest level. It is relative to the window.
Rect DomainOf(const Frame& frame, const cpu::WaveletFilter& filter, int levels);

// The coefficients of a level whose positions lie in `area` of the window.
Rect CoefficientsIn(const Rect& area, const Rect& domain, int level);

}  // namespace slidemill
