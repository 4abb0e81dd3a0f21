// What --memory leaves for work whose size only the input decides.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/error.h"

namespace slidemill {

struct MemoryLimit {
  int64_t bytes = int64_t{1} << 60;

  // Throws SlideError, which begins with `what`, if so many bytes do not fit.
  void Require(int64_t needed, std::string_view what) const {
    if (needed <= bytes) return;
    throw SlideError("{} needs more than the {} MiB of memory that a rank has for it; raise --memory", what,
                     bytes >> 20);
  }
};

}  // namespace slidemill
