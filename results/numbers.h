// Numbers as text, several times as fast as printf and with the same digits. Each returns the end of what it wrote.
#pragma once

#include <cstddef>
#include <string>

namespace slidemill {

// The room that each needs, which is more than it may use.
inline constexpr size_t kNumberRoom = 32;

// Like "%.6g", but NaN gives nothing and -0 gives 0.
char* WriteSignificant(char* out, double value);
// Like "%.2f", for a value between 0 and 10^9.
char* WriteHundredths(char* out, double value);

std::string FormatSignificant(double value);

}  // namespace slidemill
