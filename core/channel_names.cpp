#include "core/channel_names.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"

namespace slidemill {
namespace {

enum class Dye : uint8_t { kNone, kAmongOtherWords, kAlone };

// "DNA" counts only alone, since markers such as DNA-PK have it too. Iridium is the dye of mass cytometry.
Dye DyeIn(const std::string& name) {
  constexpr std::array<std::string_view, 9> kDyes{"dapi",  "hoechst",   "hoescht", "draq",   "syto",
                                                  "topro", "propidium", "nuclei",  "nucleus"};
  constexpr std::array<std::string_view, 5> kOnlyAlone{"dna", "dsdna", "ir", "iridium", "intercalator"};
  constexpr std::array<std::string_view, 7> kFillers{"", "c", "ch", "channel", "cycle", "r", "di"};
  std::string lower = Lowercase(name);
  if (const size_t at = lower.find("to-pro"); at != std::string::npos) lower.erase(at + 2, 1);
  std::vector<std::string_view> words = WordsIn(lower);
  std::erase_if(words, [&](std::string_view word) { return std::ranges::count(kFillers, word) > 0; });
  const auto is_dye = [&](std::string_view word) {
    return std::ranges::any_of(kDyes, [&](std::string_view dye) { return word.starts_with(dye); });
  };
  const auto is_of_dye = [&](std::string_view word) {
    return is_dye(word) || std::ranges::count(kOnlyAlone, word) > 0;
  };
  if (!words.empty() && std::ranges::all_of(words, is_of_dye)) return Dye::kAlone;
  return std::ranges::any_of(words, is_dye) ? Dye::kAmongOtherWords : Dye::kNone;
}

}  // namespace

std::vector<std::string> SplitNames(std::string_view list) {
  std::vector<std::string> names;
  if (list.empty()) return names;
  const size_t other = list.find_first_of(";|");
  const char separator =
      list.find(',') == std::string_view::npos && other != std::string_view::npos ? list[other] : ',';
  // A list that is pasted from a web page may have spaces that do not break.
  constexpr std::string_view kFixedSpace = "\u00a0";
  std::string plain(list);
  for (size_t at = 0; (at = plain.find(kFixedSpace, at)) != std::string::npos;)
    plain.replace(at, kFixedSpace.size(), " ");
  for (const std::string_view name : Split(plain, separator)) names.emplace_back(Trim(name));
  return names;
}

bool AreColors(const std::vector<std::string>& names) {
  return std::ranges::equal(names, std::array{"red", "green", "blue"}, {}, Lowercase);
}

std::optional<int> FindDnaChannel(const std::vector<std::string>& names) {
  std::vector<Dye> dyes;
  std::ranges::transform(names, std::back_inserter(dyes), DyeIn);
  const auto best = std::ranges::max_element(dyes);
  // A word that all names share is of the image's title.
  if (best != dyes.end() && (*best == Dye::kAlone || *best > std::ranges::min(dyes)))
    return static_cast<int>(best - dyes.begin());
  if (names.size() >= 3 && AreColors({names.begin(), names.begin() + 3})) return 2;
  return names.size() == 1 ? std::optional(0) : std::nullopt;
}

int FindChannel(const std::vector<std::string>& names, const std::string& wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) found = std::ranges::find(names, Lowercase(wanted), Lowercase);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  if (wanted != "auto") throw SlideError("there is no channel \"{}\"; the slide has {}", wanted, Join(names, ", "));
  if (const std::optional<int> dna = FindDnaChannel(names)) return *dna;
  throw SlideError(
      "no channel is named for a dye of DNA, or all are, so name it, as with --set dna.name=NAME; the slide has {}",
      Join(names, ", "));
}

}  // namespace slidemill
