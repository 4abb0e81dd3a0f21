#include "core/channel_display.h"

#include <charconv>
#include <map>

#include "core/error.h"
#include "core/text.h"

namespace slidemill {

std::optional<Color> ParseHexColor(std::string_view text) {
  if (text.starts_with('#')) text.remove_prefix(1);
  unsigned bits = 0;
  if (text.size() != 6 || std::from_chars(text.begin(), text.end(), bits, 16).ptr != text.end()) return std::nullopt;
  return Color{static_cast<uint8_t>(bits >> 16), static_cast<uint8_t>(bits >> 8), static_cast<uint8_t>(bits)};
}

std::string ToString(const ChannelDisplay& display) {
  const auto& [channel, color, range] = display;
  return fmt::format("{:02x}{:02x}{:02x}{}", color[0], color[1], color[2],
                     range ? fmt::format(" {} {}", range->first, range->second) : "");
}

ChannelDisplay ParseChannelDisplay(std::string channel, std::string_view text) {
  static const std::map<std::string, const char*> kColors{
      {"red", "ff0000"},     {"green", "00ff00"},  {"blue", "0000ff"},   {"cyan", "00ffff"},
      {"magenta", "ff00ff"}, {"yellow", "ffff00"}, {"orange", "ff8000"}, {"white", "ffffff"}};
  std::vector<std::string_view> words = Split(text, ' ');
  std::erase(words, "");
  const std::string first = words.empty() ? "" : Lowercase(words[0]);
  const std::optional<Color> color = ParseHexColor(kColors.contains(first) ? kColors.at(first) : first);
  if (color && words.size() == 1) return {std::move(channel), *color};
  const double low = words.size() == 3 ? ParseNumber(words[1]).value_or(-1) : -1;
  const double high = words.size() == 3 ? ParseNumber(words[2]).value_or(-1) : -1;
  if (color && low >= 0 && low + 1 <= high && high <= UINT16_MAX)
    return {std::move(channel), *color, {{static_cast<int>(low), static_cast<int>(high)}}};
  throw UsageError(
      R"({} cannot be shown as "{}"; give a colour, and perhaps a lower and a higher value, such as "red" or "ff8000 100 4000")",
      channel, text);
}

}  // namespace slidemill
