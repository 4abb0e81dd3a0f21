#pragma once

#include <chrono>

namespace slidemill {

// Seconds since some fixed moment, on a clock that never goes back.
inline double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// From a time of Now() to seconds since 1970, which hosts can compare as far as their clocks agree.
inline double ToCalendarTime(double time) {
  static const double kOffset =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count() - Now();
  return time + kOffset;
}

}  // namespace slidemill
