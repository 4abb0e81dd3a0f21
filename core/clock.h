#pragma once

#include <chrono>

namespace slidemill {

// Seconds since some fixed moment, on a clock that never goes back.
inline double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace slidemill
