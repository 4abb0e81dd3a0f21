#include "core/csv_cell.h"

#include <cmath>

#include "core/numbers.h"
#include "core/text.h"

namespace slidemill {

std::string NumberCell(std::optional<double> number) {
  if (!number || std::isnan(*number)) return {};
  const bool is_whole = *number == std::floor(*number) && std::abs(*number) < 1e15;
  return is_whole ? std::to_string(static_cast<int64_t>(*number)) : FormatSignificant(*number);
}

std::string TextCell(std::string_view text) {
  std::string cell = LooksLikeFormula(text) && !IsOnlySigns(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // Where the list separator is a semicolon or a tab, an unquoted one would begin a new cell.
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

std::string WithoutApostrophe(std::string cell) {
  if (cell.starts_with('\'') && LooksLikeFormula(cell.substr(1))) cell.erase(0, 1);
  return cell;
}

bool IsOnlySigns(std::string_view text) {
  return text.find_first_of("+-") != std::string_view::npos && text.find_first_not_of("+-/ ") == std::string_view::npos;
}

bool LooksLikeFormula(std::string_view text) {
  const std::string_view trimmed = Trim(text);
  if (ParseLocalNumber(trimmed.starts_with('+') && !trimmed.starts_with("+-") ? trimmed.substr(1) : trimmed)) {
    return false;
  }
  return text.find_first_of("\t\r") == 0 || trimmed.find_first_of("=+-@") == 0;
}

}  // namespace slidemill
