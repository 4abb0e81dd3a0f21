// Boolean algebra on masks of one size, 64 pixels at a time.
#pragma once

#include "core/mask.h"

namespace slidemill::cpu {

template <class WordFunction>
Mask CombineMasks(const Mask& a, const Mask& b, WordFunction combine) {
  Mask out(a.size());
  const int words = out.words_per_row();
  for (int y = 0; y < out.height(); ++y) {
    std::transform(a.Row(y), a.Row(y) + words, b.Row(y), out.Row(y), combine);
    out.TrimRow(y);
  }
  return out;
}

inline Mask And(const Mask& a, const Mask& b) {
  return CombineMasks(a, b, [](uint64_t p, uint64_t q) { return p & q; });
}
inline Mask Or(const Mask& a, const Mask& b) {
  return CombineMasks(a, b, [](uint64_t p, uint64_t q) { return p | q; });
}
inline Mask Xor(const Mask& a, const Mask& b) {
  return CombineMasks(a, b, [](uint64_t p, uint64_t q) { return p ^ q; });
}
inline Mask Subtract(const Mask& a, const Mask& b) {
  return CombineMasks(a, b, [](uint64_t p, uint64_t q) { return p & ~q; });
}
inline Mask Invert(const Mask& a) {
  return CombineMasks(a, a, [](uint64_t p, uint64_t /*q*/) { return ~p; });
}

}  // namespace slidemill::cpu
