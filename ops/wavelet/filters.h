// The orthogonal wavelets that a step can name, and the check on one that it spells out.
#pragma once

#include "kernels/cpu/wavelet.h"
#include "ops/parameter.h"

namespace slidemill {

Parameter WaveletParameter(const char* fallback);

// Of the argument `wavelet`. Throws UsageError if it is no orthogonal low-pass filter.
cpu::WaveletFilter FilterOf(const Arguments& args);

}  // namespace slidemill
