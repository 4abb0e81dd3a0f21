// The kinds of number that files hold.
#pragma once

#include <cstdint>

namespace slidemill {

struct SampleType {
  char kind = 'u';  // NumPy's: u, i or f
  int bits = 8;

  // Whether a Gray16 holds such numbers as they are.
  bool IsPlain() const { return kind == 'u' && bits <= 16; }
  bool IsKnown() const {
    return With([](auto /*zero*/) {});
  }

  // Calls use(T()) for the C++ type of such numbers. Returns whether there is one.
  template <class Use>
  bool With(const Use& use) const {
    const auto tries = [&](char of_kind, auto... zeros) {
      return kind == of_kind && ((bits == 8 * sizeof zeros && (use(zeros), true)) || ...);
    };
    return tries('u', uint8_t(), uint16_t(), uint32_t(), uint64_t()) ||
           tries('i', int8_t(), int16_t(), int32_t(), int64_t()) || tries('f', float(), double());
  }

  bool operator==(const SampleType&) const = default;
};

}  // namespace slidemill
