// Numbers as the tables hold them. This is several times as fast as printf, and gives the same digits.
#pragma once

#include <cstdint>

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

// The roundings give the number that a reader gets from that text. NaN stays NaN.
double RoundToSignificant(double value);
double RoundToHundredths(double value);

// Three bytes hold zero, NaN, or a number of six digits whose size is from 0.001 to 999,999. Anything else gives this.
inline constexpr uint32_t kNotPacked = 0xffffff;
uint32_t PackSignificant(double value);
double UnpackSignificant(uint32_t code);

}  // namespace slidemill
