// A colour as its red, green and blue.
#pragma once

#include <array>
#include <cstdint>

namespace slidemill {

using Color = std::array<uint8_t, 3>;
inline constexpr Color kWhite{255, 255, 255};

}  // namespace slidemill
