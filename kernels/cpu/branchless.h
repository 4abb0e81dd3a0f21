// For choices that the processor cannot predict, which compilers would often make into branches.
#pragma once

namespace slidemill::cpu {

template <class Integer>
constexpr Integer Pick(bool condition, Integer if_true, Integer if_false) {
  return if_false ^ ((if_true ^ if_false) & -static_cast<Integer>(condition));
}

}  // namespace slidemill::cpu
