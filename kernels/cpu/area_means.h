// Resampling by any factor. Each new pixel is the mean of the image over exactly the area that it covers.
//
// Along one axis, that mean is a difference of the running sum, which is known at the old pixels' edges and is
// interpolated between them by a cubic. So a whole factor gives the plain means of blocks, and any other is as sharp.
#pragma once

#include <span>
#include <vector>

#include "core/image.h"

namespace slidemill::cpu {

// The weights along one axis. They depend only on a pixel's place in the whole image, and so not on any window.
struct AreaWeights {
  static constexpr int kBits = 14;
  // The sums down the columns keep this many bits below a grey level.
  static constexpr int kFractionBits = 6;

  // For the new pixels from `begin` to `end`, over an axis of `length` old ones whose ends repeat.
  AreaWeights(double factor, int begin, int end, int length);

  int count() const { return static_cast<int>(firsts.size()); }
  // The old pixels that are needed.
  int source_begin() const { return firsts.front(); }
  int source_end() const { return firsts.back() + taps; }

  int taps;                      // how many old pixels each new one reads
  std::vector<int> firsts;       // the first of them
  std::vector<int16_t> weights;  // by new pixel, then by tap
};

// Makes rows of the new image, one after the other.
class AreaResampler {
 public:
  explicit AreaResampler(const AreaWeights& across);

  // `source` begins at the column across.source_begin(). From `first_row` on, its rows have these weights.
  void MakeRow(const Gray8& source, int first_row, std::span<const int16_t> down, uint8_t* out);

 private:
  Plane<int32_t> firsts_;  // the pair of `sums_` that holds each new pixel's first tap
  Plane<int32_t> pairs_;   // a row for each further pair, whose weights are the halves of a number
  Plane<int16_t> sums_;    // down the columns
};

}  // namespace slidemill::cpu
