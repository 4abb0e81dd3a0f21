// Numbers as the tables hold them. This is several times as fast as printf, and gives the same digits.
#pragma once

#include <cstddef>
#include <string>

namespace slidemill {

// Each Write function needs this much room, which is more than it uses, and returns the end of what it wrote.
inline constexpr size_t kNumberRoom = 32;

// Like "%.6g", but NaN gives nothing and -0 gives 0.
char* WriteSignificant(char* out, double value);
// Like "%.2f", for a value between 0 and 10^9.
char* WriteHundredths(char* out, double value);

std::string FormatSignificant(double value);

// These give the number that a reader gets from that text. NaN stays NaN.
double RoundToSignificant(double value);
double RoundToHundredths(double value);

}  // namespace slidemill
