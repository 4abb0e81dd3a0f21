// Mallat's transform: low[i] is the sum over k of h[k] * s[(2i + k) mod n], high[i] the same with g, and the inverse
// is the transpose. Every sum runs in one fixed order, so that all processors give the same bits.
#pragma once

#include <vector>

#include "core/image.h"

namespace slidemill::cpu {

using Reals = Plane<float>;

struct WaveletFilter {
  // Of an even number of taps. g[k] is (-1)^k h[taps - 1 - k].
  explicit WaveletFilter(const std::vector<double>& low_pass) : h(low_pass.begin(), low_pass.end()) {
    for (int k = 0; k < taps(); ++k) g.push_back((k % 2 == 0 ? 1.0F : -1.0F) * h[taps() - 1 - k]);
  }

  int taps() const { return static_cast<int>(h.size()); }
  // How many samples after its own position a coefficient of that level depends on.
  int Support(int level) const { return (taps() - 1) * ((1 << level) - 1); }

  std::vector<float> h;
  std::vector<float> g;
};

// With kOne, each row is a signal of its own.
enum class Dimensions : uint8_t { kOne, kTwo };

// The sub-bands: the details of each level, finest first, and last the approximation. In two dimensions a level has
// three: high along the rows, along the columns, and along both. 2^levels must divide the transformed sides.
std::vector<Reals> Decompose(const Reals& signal, const WaveletFilter& filter, int levels, Dimensions dimensions);
Reals Recompose(std::vector<Reals> bands, const WaveletFilter& filter, Dimensions dimensions);

}  // namespace slidemill::cpu
