// How users name a slide's channels.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slidemill {

// Names are parted by commas or, if there is none, by semicolons or bars.
std::vector<std::string> SplitNames(std::string_view list);

// Whether they are red, green and blue.
bool AreColors(const std::vector<std::string>& names);
// The first that is named for a dye of DNA alone, or else among other words, or else the only one, or else the blue of
// a colour image.
std::optional<int> FindDnaChannel(const std::vector<std::string>& names);
// The name may be in another case, and `auto` stands for the DNA channel. Throws SlideError, which lists the names.
int FindChannel(const std::vector<std::string>& names, const std::string& wanted);

}  // namespace slidemill
