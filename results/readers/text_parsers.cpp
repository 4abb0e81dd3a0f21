#include "results/readers/text_parsers.h"

#include <charconv>
#include <cmath>

#include "core/csv_cell.h"

namespace slidemill {
namespace {

bool TakeNumber(std::string_view& text, double& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

bool TakeText(std::string_view& text, std::string_view wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(wanted.size());
  return true;
}

bool SkipPast(std::string_view& text, std::string_view wanted) {
  text.remove_prefix(std::min(text.find(wanted), text.size()));
  return TakeText(text, wanted);
}

// A sum of one byte lets the compiler take a whole vector of letters at a time.
size_t CountCommas(std::string_view text) {
  constexpr size_t kBlock = 240;
  size_t commas = 0;
  for (size_t first = 0; first < text.size(); first += kBlock) {
    uint8_t in_block = 0;
    for (const char letter : text.substr(first, kBlock)) in_block += letter == ',' ? 1 : 0;
    commas += in_block;
  }
  return commas;
}

// Gives at least the first cells that are wanted, and returns how many the row has. Counting is far faster than
// parting.
size_t SplitFirstCells(std::string_view row, size_t wanted, std::vector<std::string_view>& cells) {
  if (row.find('"') != std::string_view::npos) {
    SplitCells(row, cells);
    return cells.size();
  }
  row.remove_suffix(row.ends_with('\n') ? 1 : 0);
  const size_t commas = CountCommas(row);
  cells.resize(std::min<size_t>(wanted, commas + 1));
  for (std::string_view& cell : cells) {
    cell = row.substr(0, row.find(','));
    row.remove_prefix(std::min(cell.size() + 1, row.size()));
  }
  return commas + 1;
}

}  // namespace

void SplitCells(std::string_view row, std::vector<std::string_view>& cells) {
  if (row.ends_with('\n')) row.remove_suffix(1);
  cells.clear();
  size_t start = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i] == '"') is_quoted = !is_quoted;
    if (row[i] != ',' || is_quoted) continue;
    cells.push_back(row.substr(start, i - start));
    start = i + 1;
  }
  cells.push_back(row.substr(start));
}

std::string TextOfCell(std::string_view cell) {
  if (cell.size() >= 2 && cell.starts_with('"')) cell = cell.substr(1, cell.size() - 2);
  std::string text;
  for (size_t i = 0; i < cell.size(); i += cell[i] == '"' ? 2 : 1) text += cell[i];
  return WithoutApostrophe(std::move(text));
}

// Release aad4e45 also put an apostrophe before a name of signs alone.
RowParser::RowParser(const Schema& schema) : schema_(schema) {
  for (const Field& field : schema.fields) {
    auto& values = values_of_names_.emplace_back();
    for (size_t i = 0; i < field.classes.size(); ++i) {
      const std::string& name = field.classes[i].name;
      values.emplace(TextCell(name), i);
      if (IsOnlySigns(name)) values.emplace("'" + name, i);
    }
  }
}

std::optional<double> RowParser::ValueOf(std::string_view cell, size_t field) const {
  if (cell.empty()) return kUndefined;
  if (schema_.fields[field].HasNames()) {
    const auto found = values_of_names_[field].find(cell);
    return found != values_of_names_[field].end() ? std::optional(found->second) : std::nullopt;
  }
  double number = 0;
  return TakeNumber(cell, number) && cell.empty() ? std::optional(number) : std::nullopt;
}

bool RowParser::AddRow(std::string_view row, const Selection& selection, Batch& batch) {
  const size_t wanted =
      selection.columns.rend() - std::find(selection.columns.rbegin(), selection.columns.rend(), true);
  if (SplitFirstCells(row, wanted, cells_) != schema_.fields.size()) return false;
  for (size_t field = 0; field < wanted; ++field) {
    if (!selection.columns[field]) continue;
    const std::optional<double> value = ValueOf(cells_[field], field);
    if (!value || !AreValid(schema_.fields[field], {&*value, 1})) return false;
    batch.columns[field].push_back(*value);
  }
  return true;
}

bool TakeOutline(std::string_view& text, WrittenOutline& outline) {
  const bool is_multiple = TakeText(text, R"("MultiPolygon")");
  if ((!is_multiple && !TakeText(text, R"("Polygon")")) || !TakeText(text, R"(,"coordinates":[)")) return false;
  outline.corners.clear();
  outline.rings.clear();
  const int depth_of_rings = is_multiple ? 3 : 2;
  bool next_is_shell = true;
  for (int depth = 1; depth > 0;) {
    if (TakeText(text, ",")) continue;
    if (TakeText(text, "]")) {
      if (--depth < depth_of_rings - 1) next_is_shell = true;
    } else if (!TakeText(text, "[")) {
      return false;
    } else if (depth < depth_of_rings) {
      if (++depth == depth_of_rings)
        outline.rings.push_back({outline.corners.size(), 0, std::exchange(next_is_shell, false)});
    } else {
      Level0Position& at = outline.corners.emplace_back();
      if (!TakeNumber(text, at.x) || !TakeText(text, ",") || !TakeNumber(text, at.y) || !TakeText(text, "]"))
        return false;
      ++outline.rings.back().count;
    }
  }
  return true;
}

bool FeatureParser::AddShape(std::string_view text, Batch& batch) {
  if (!TakeOutline(text, written_)) return false;
  outline_.rings = written_.rings;
  outline_.corners.clear();
  for (const auto [x, y] : written_.corners) {
    const std::optional<Point> corner =
        CornerFromLevel0({x + schema_.bounds_origin.x, y + schema_.bounds_origin.y}, schema_.scale);
    if (!corner) return false;
    outline_.corners.push_back(*corner);
  }

  double area = 0;
  if (!TakeText(text, R"(},"properties":{"objectType":)")) return false;
  if (!TakeText(text, R"("detection",)") && !TakeText(text, R"("annotation",)")) return false;
  if (!SkipPast(text, R"("measurements":{")") || !SkipPast(text, ":") || !TakeNumber(text, area)) return false;
  if (!AddShapeWithin(outline_, batch)) return false;

  // An outline that holds more than the object's area is only its box. The area and the scale have six digits.
  constexpr double kTolerance = 1e-4;
  const double pixels = area / schema_.AreaOf(1);
  if (pixels >= 0 && pixels < (1 - kTolerance) * static_cast<double>(batch.shapes.back().area)) {
    batch.ForgetLastRuns(std::llround(pixels));
  }
  return true;
}

}  // namespace slidemill
