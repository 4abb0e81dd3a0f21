// How a picture shows one channel.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/color.h"

namespace slidemill {

struct ChannelDisplay {
  std::string channel;
  Color color = kWhite;
  std::optional<std::pair<int, int>> range;  // the values that are black and that have the full colour
};

// Reads a colour, and perhaps the two ends of a range, as in "red" and "#ff8000 100 4000". Throws UsageError.
ChannelDisplay ParseChannelDisplay(std::string channel, std::string_view text);
std::string ToString(const ChannelDisplay& display);
// Six hexadecimal digits, with or without a # before them.
std::optional<Color> ParseHexColor(std::string_view text);

}  // namespace slidemill
