#include "kernels/cpu/rounding.h"

#include <algorithm>

#include "core/numbers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rounding.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// A vector with a value that is very small, very large or near a tie goes the scalar way.
void RoundSpan(double* values, size_t count) {
  const Full<double> d;
  const size_t lanes = hn::Lanes(d);
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto value = hn::LoadU(d, values + i);
    const auto size = hn::Abs(value);
    auto power = hn::Set(d, 1.0);
    double next_power = 1;
    for (const double bound : {1e5, 1e4, 1e3, 1e2, 1e1, 1.0, 1e-1, 1e-2, 1e-3}) {
      next_power *= 10;
      power = hn::IfThenElse(size < hn::Set(d, bound), hn::Set(d, next_power), power);
    }
    const auto scaled = value * power;
    const auto rounded = hn::Round(scaled);
    const auto is_in_range = hn::And(size >= hn::Set(d, 1e-4), size < hn::Set(d, 1e6));
    const auto is_decided = hn::And(is_in_range, hn::Abs(scaled - rounded) < hn::Set(d, 0.4999));
    if (hn::AllTrue(d, hn::Or(is_decided, size == hn::Zero(d)))) {
      hn::StoreU(hn::IfThenElseZero(is_decided, rounded / power), d, values + i);
    } else {
      std::transform(values + i, values + i + lanes, values + i, RoundToSignificant);
    }
  }
  std::transform(values + i, values + count, values + i, RoundToSignificant);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

void RoundAllToSignificant(std::span<double> values) { SLIDEMILL_DISPATCH(RoundSpan)(values.data(), values.size()); }

}  // namespace slidemill::cpu
#endif
