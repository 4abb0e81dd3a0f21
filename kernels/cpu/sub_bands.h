// The wavelet coefficients of one 8-bit image, to be measured and shrunk piece by piece, and turned into pixels again.
#pragma once

#include <functional>

#include "kernels/cpu/wavelet.h"

namespace slidemill::cpu {

// For sums, a coefficient's magnitude is rounded to quarters. Energies are so whole numbers, in sixteenths.
inline constexpr int kMagnitudeSteps = 4;
inline constexpr int kMagnitudeBins = 1024;  // the last holds all that are larger

// A block's part of one sub-band.
struct BandPiece {
  Rect measured;
  Rect shrunk;
  Rect counted;  // lies within `shrunk`
  float threshold = 0;
};

struct PieceCount {
  int64_t energy = 0;  // before shrinking
  int64_t kept = 0;
};

// A core and a device each have their own.
class SubBands {
 public:
  virtual ~SubBands() = default;

  virtual std::vector<int64_t> Energies(int band, const std::vector<BandPiece>& pieces) = 0;
  // Adds to each piece's kMagnitudeBins counts.
  virtual void CountMagnitudes(int band, const std::vector<BandPiece>& pieces, std::vector<int>& counts) = 0;
  // Zeroes what lies below the thresholds and, if `is_soft`, takes them off the rest.
  virtual PieceCount Shrink(int band, const std::vector<BandPiece>& pieces, bool is_soft) = 0;
};

// The pixels of `domain`, where the image lies at (0, 0) and is mirrored beyond its edges.
Reals Mirrored(const Gray8& image, const Rect& domain);

// Transforms `domain`, lets `edit` at the sub-bands, and transforms back. Adds `offset`, rounds and clamps.
Gray8 EditSubBands(const Gray8& image, const Rect& domain, const WaveletFilter& filter, int levels, int offset,
                   const std::function<void(SubBands&)>& edit);

}  // namespace slidemill::cpu
