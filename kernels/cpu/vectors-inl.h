// What every vectorised kernel starts from. Highway includes this once for each instruction set.
#if defined(SLIDEMILL_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SLIDEMILL_VECTORS_INL_H
#undef SLIDEMILL_VECTORS_INL_H
#else
#define SLIDEMILL_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <array>

#include "core/mask.h"
#include "kernels/cpu/instruction_sets.h"

// The variant of a function for the current instruction set. Unlike HWY_EXPORT, it takes templates.
#define SLIDEMILL_DISPATCH(function)                                                 \
  std::array<decltype(&HWY_STATIC_DISPATCH(function)), HWY_MAX_DYNAMIC_TARGETS + 2>{ \
      nullptr, HWY_CHOOSE_TARGET_LIST(function), HWY_CHOOSE_FALLBACK(function)}[DispatchIndex()]

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// As many lanes as the machine has, but never more than the slack beside a plane's rows.
template <class T>
using Full = hn::CappedTag<T, Plane<T>::kSlack>;

template <class D>
HWY_INLINE int LanesOf(D d) {
  return static_cast<int>(hn::Lanes(d));
}

// Loads as many pixels as `d` has lanes, into lanes that are at least as wide.
template <class D, class T>
HWY_INLINE hn::Vec<D> LoadWide(D d, const T* pixels) {
  if constexpr (sizeof(T) == sizeof(hn::TFromD<D>)) {
    return hn::LoadU(d, pixels);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), pixels));
  }
}

// Stores signed lanes as narrower pixels, clamped to their range.
template <class D, class T>
HWY_INLINE void StoreNarrow(hn::Vec<D> values, D /*d*/, T* pixels) {
  const hn::Rebind<T, D> narrow;
  hn::StoreU(hn::DemoteTo(narrow, values), narrow, pixels);
}

// Each 32-bit lane holds two signed 16-bit halves. Returns sum + the products of both.
template <class D>
HWY_INLINE hn::Vec<D> AddProducts([[maybe_unused]] D d, hn::Vec<D> sum, hn::Vec<D> values, hn::Vec<D> weights) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  const hn::Repartition<int16_t, D> halves;
  auto unused = hn::Zero(d);
  return hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, values), hn::BitCast(halves, weights), sum, unused);
#else
  const auto low = [](auto pairs) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)); };
  return sum + low(values) * low(weights) + hn::ShiftRight<16>(values) * hn::ShiftRight<16>(weights);
#endif
}

// Lane i becomes bit i. The empty asm keeps the widening apart from the comparison. Where GCC 12 joins them, it may
// spill an AVX-512 mask at its own width and load it back with the stack's bytes beside it: GCC bug 117159.
template <class D>
HWY_INLINE uint64_t BitsOf(D d, hn::Mask<D> lanes) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, lanes, reinterpret_cast<uint8_t*>(&bits));
  auto narrow = static_cast<hwy::UnsignedFromSize<(hn::MaxLanes(D()) + 7) / 8>>(bits);
  asm("" : "+r"(narrow));
  return narrow;
}

// Bit i becomes lane i.
template <class D>
HWY_INLINE hn::Mask<D> LanesIn(D d, uint64_t bits) {
  return hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
}

// One word of a mask. test(x) gives the lanes that are set from x on, and may look into the slack.
template <class D, class Test>
HWY_INLINE uint64_t TestWord(D d, int word, const Test& test) {
  uint64_t bits = 0;
  for (int bit = 0; bit < Mask::kWordBits; bit += LanesOf(d)) {
    bits |= BitsOf(d, test(word * Mask::kWordBits + bit)) << bit;
  }
  return bits;
}

// The same for a row.
template <class D, class Test>
HWY_INLINE void FillMaskRow(D d, Mask& mask, int y, const Test& test) {
  uint64_t* row = mask.Row(y);
  const int words = mask.words_per_row();
  for (int word = 0; word < words; ++word) row[word] = TestWord(d, word, test);
  mask.TrimRow(y);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
