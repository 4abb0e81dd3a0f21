// Cells of the CSV files that slidemill writes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slidemill {

// Whole numbers, such as a slide's width, keep all their digits. An undefined number is an empty cell.
std::string NumberCell(std::optional<double> number);

// The text is quoted where it must be, and made harmless to a spreadsheet.
std::string TextCell(std::string_view text);

// The text that a cell was made from, once it has lost its quotes.
std::string WithoutApostrophe(std::string cell);

// Whether a spreadsheet would take the text for a formula. A number never is one.
bool LooksLikeFormula(std::string_view text);
// Whether the text is like "+", "++" or "+/-". Those are grades, and leave a spreadsheet nothing to compute.
bool IsOnlySigns(std::string_view text);

}  // namespace slidemill
