#include "core/channel_names.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"

namespace slidemill {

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
  for (int channel = 0; channel < std::ssize(names); ++channel) {
    const std::string name = Lowercase(names[channel]);
    const auto is_in_name = [&](const char* dye) { return name.find(dye) != std::string::npos; };
    if (name.starts_with("dna") ||
        std::ranges::any_of(std::array{"dapi", "hoechst", "draq5", "sytox", "nuclei"}, is_in_name))
      return channel;
  }
  if (AreColors(names)) return 2;
  return names.size() == 1 ? std::optional(0) : std::nullopt;
}

int FindChannel(const std::vector<std::string>& names, const std::string& wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) found = std::ranges::find(names, Lowercase(wanted), Lowercase);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  if (wanted != "auto") throw SlideError("there is no channel \"{}\"; the slide has {}", wanted, Join(names, ", "));
  if (const std::optional<int> dna = FindDnaChannel(names)) return *dna;
  throw SlideError("no channel is named for a dye of DNA, so name it, as with --set dna.name=NAME; the slide has {}",
                   Join(names, ", "));
}

}  // namespace slidemill
