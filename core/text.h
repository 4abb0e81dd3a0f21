// Small operations on UTF-8 text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slidemill {

std::string_view Trim(std::string_view text);
std::string Lowercase(std::string_view text);  // of ASCII letters only
std::vector<std::string_view> Split(std::string_view text, char separator);
std::vector<std::string_view> WordsIn(std::string_view text);  // the runs of ASCII letters
std::string Join(const std::vector<std::string>& parts, std::string_view separator);

// A finite number, with nothing but white space around it.
std::optional<double> ParseNumber(std::string_view text);
// The same, and a decimal comma is as good as a point.
std::optional<double> ParseLocalNumber(std::string_view text);

// Whether a cell has no value, as R, pandas, databases and spreadsheets write that.
bool IsMissing(std::string_view cell);

// Nothing if the variable is not set, or holds no number.
std::optional<double> NumberInEnvironment(const char* name);

// The remedy for an unknown word: `did you mean "radius"?`, or else the list of known words.
std::string Suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace slidemill
