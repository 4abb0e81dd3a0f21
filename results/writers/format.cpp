#include "results/writers/format.h"

#include <array>

#include "core/text.h"

namespace slidemill {

#define SLIDEMILL_FORMAT(name) extern const Format name;
#include "results/writers/formats.inc"
#undef SLIDEMILL_FORMAT

std::span<const Format* const> AllFormats() {
  static constexpr std::array kAll{
#define SLIDEMILL_FORMAT(name) &(name),
#include "results/writers/formats.inc"
#undef SLIDEMILL_FORMAT
  };
  return kAll;
}

std::vector<std::string> FormatWords() {
  std::vector<std::string> words;
  for (const Format* format : AllFormats()) words.push_back(format->word);
  return words;
}

const Format& FormatNamed(std::string_view word) {
  const auto found = std::ranges::find(AllFormats(), word, &Format::word);
  if (found != AllFormats().end()) return **found;
  throw UsageError("--write has no output \"{}\"; {}", word, Suggest(word, FormatWords()));
}

std::vector<const Format*> FormatsNamed(const std::vector<std::string>& words) {
  for (const std::string& word : words) FormatNamed(word);
  std::vector<const Format*> formats;
  for (const Format* format : AllFormats()) {
    if (std::ranges::count(words, format->word) > 0) formats.push_back(format);
  }
  return formats;
}

}  // namespace slidemill
