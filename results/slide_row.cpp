#include "results/slide_row.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.h"
#include "results/json.h"

namespace slidemill {
namespace {

// Whole numbers, such as a slide's width, keep all their digits.
std::string NumberCell(std::optional<double> number) {
  if (!number) return {};
  return *number == std::floor(*number) && std::abs(*number) < 1e15 ? std::to_string(static_cast<int64_t>(*number))
                                                                    : FormatSignificant(*number);
}

}  // namespace

std::string TextCell(std::string_view text) {
  std::string cell = LooksLikeFormula(text) && !IsOnlySigns(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // Where the list separator is a semicolon or a tab, an unquoted one would begin a new cell.
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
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

std::vector<std::string> ScoreNames(const std::vector<SlideRow>& rows) {
  std::set<std::string> present;
  for (const SlideRow& row : rows) {
    for (const auto& [name, score] : row.scores) present.insert(name);
  }
  std::vector<std::string> names;
  for (const ScoreKind& known : kScores) {
    if (present.contains(std::string(known.name))) names.emplace_back(known.name);
  }
  std::ranges::copy_if(present, std::back_inserter(names), IsScoreOfClass);
  return names;
}

std::string FormatSlideTable(const Cohort& cohort, const std::vector<SlideRow>& rows) {
  const std::vector<std::string_view> first_names = Split(kSlideTableStart, ',');
  std::vector<std::string> cells(first_names.begin(), first_names.end());
  cells.insert(cells.end(), kFigureNames.begin(), kFigureNames.end());
  for (std::string name : cohort.column_names) {
    while (std::ranges::count(cells, TextCell(name)) > 0) name.insert(0, "manifest_");
    cells.push_back(TextCell(name));
  }
  const size_t width = cells.size();
  const std::vector<std::string> scores = ScoreNames(rows);
  for (std::string name : scores) {
    while (std::ranges::count(cells, TextCell(name)) > 0) name.insert(0, "slidemill_");
    cells.push_back(TextCell(name));
  }
  std::string table = Join(cells, ",") + "\n";
  for (size_t i = 0; i < rows.size(); ++i) {
    const SlideRow& row = rows[i];
    cells = {TextCell(cohort.slides[i].id), TextCell(cohort.slides[i].path), std::string(NameOf(row.status)),
             row.objects ? std::to_string(*row.objects) : "", TextCell(row.message)};
    for (const std::optional<double>& figure : row.figures) cells.push_back(NumberCell(figure));
    for (const std::string& cell : cohort.cells[i]) cells.push_back(TextCell(cell));
    cells.resize(width);
    for (const std::string& name : scores)
      cells.push_back(row.scores.contains(name) ? NumberCell(row.scores.at(name)) : "");
    table += Join(cells, ",") + "\n";
  }
  return AsUtf8(table);
}

}  // namespace slidemill
