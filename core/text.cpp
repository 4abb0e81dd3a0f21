#include "core/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace slidemill {
namespace {

// A swap of two neighbouring letters counts as one edit.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> two_back;
  std::vector<size_t> one_back(b.size() + 1);
  std::iota(one_back.begin(), one_back.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    std::vector<size_t> row(b.size() + 1, i);
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({one_back[j] + 1, row[j - 1] + 1, one_back[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_back[j - 2] + 1);
      }
    }
    two_back = std::exchange(one_back, std::move(row));
  }
  return one_back.back();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    parts.push_back(text.substr(0, end));
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> WordsIn(std::string_view text) {
  const auto is_letter = [](char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; };
  std::vector<std::string_view> words;
  for (auto first = text.begin(); (first = std::find_if(first, text.end(), is_letter)) != text.end();)
    first += words.emplace_back(first, std::find_if_not(first, text.end(), is_letter)).size();
  return words;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::optional<double> ParseNumber(std::string_view text) {
  text = Trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<double> ParseLocalNumber(std::string_view text) {
  std::string with_point(text);
  std::ranges::replace(with_point, ',', '.');
  return ParseNumber(with_point);
}

std::optional<double> NumberInEnvironment(const char* name) {
  const char* text = std::getenv(name);
  return ParseNumber(text != nullptr ? text : "");
}

std::string Suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  const std::string lower = Lowercase(word);
  const auto distance = [&](const std::string& other) { return EditDistance(lower, Lowercase(other)); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= (word.size() + 1) / 3) return fmt::format("did you mean \"{}\"?", nearest);
  return "choose from " + Join(known, ", ");
}

bool IsMissing(std::string_view cell) {
  constexpr std::array<std::string_view, 6> kSpellings{"", "na", "n/a", "#n/a", "nan", "null"};
  return std::ranges::count(kSpellings, Lowercase(cell)) > 0;
}

}  // namespace slidemill
