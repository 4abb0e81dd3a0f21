#include "api/core_map.h"

#include <map>

#include "api/manifest.h"
#include "core/text.h"

namespace slidemill {
namespace {

constexpr size_t kLargestMap = 4 << 20;
constexpr int64_t kMostPlacesInMap = 100'000;

// What a row or a column is called.
struct LineLabel {
  bool is_letter;
  int number;  // from 1

  static std::optional<LineLabel> In(std::string_view cell) {
    const std::string text = Lowercase(cell);
    if (const std::optional<double> number = ParseLocalNumber(text);
        number >= 1 && number < 1000 && *number == static_cast<int>(*number))
      return LineLabel{false, static_cast<int>(*number)};
    if (text.empty() || text.size() > 2 || text.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos)
      return std::nullopt;
    return LineLabel{true, (text.size() == 2 ? 26 * (text[0] - 'a' + 1) : 0) + text.back() - 'a' + 1};
  }

  std::string Text() const {
    const std::string with_column = NameOfCore({0, number - 1});
    return is_letter ? with_column.substr(0, with_column.size() - 1) : std::to_string(number);
  }
};

// The letter comes first, as in B7. Two of a kind are the row and the column, as in 2-7.
std::string NameAt(LineLabel row, LineLabel column, const std::string& sector) {
  const std::string name = row.is_letter == column.is_letter
                               ? row.Text() + "-" + column.Text()
                               : (row.is_letter ? row.Text() + column.Text() : column.Text() + row.Text());
  return sector.empty() ? name : sector + ":" + name;
}

// In a name such as B7, a-01 or 7B, the letter is the row.
std::optional<std::pair<LineLabel, LineLabel>> LabelsInName(const std::string& name) {
  for (size_t cut = 1; cut < std::min<size_t>(name.size(), 4); ++cut) {
    const std::optional<LineLabel> first = LineLabel::In(name.substr(0, cut));
    const size_t rest = std::min(name.find_first_not_of("-_ ", cut), name.size());
    const std::optional<LineLabel> second = LineLabel::In(name.substr(rest));
    if (!first || !second || (first->is_letter == second->is_letter && rest == cut)) continue;
    return second->is_letter && !first->is_letter ? std::pair(*second, *first) : std::pair(*first, *second);
  }
  return std::nullopt;
}

// Sectors lie side by side, in the order in which the list first names them.
CoreMap MapFromList(const Manifest& list, const std::string& file) {
  struct Listed {
    size_t sector;
    LineLabel row;
    LineLabel column;
    const Manifest::Row* source;
  };
  std::vector<Listed> cores;
  std::vector<std::string> sectors;
  Size of_sector;
  const auto cell = [&](const Manifest::Row& row, const char* column) {
    return list.Find(column) >= 0 ? row.cells[list.Find(column)] : "";
  };
  for (const Manifest::Row& row : list.rows) {
    const std::string name = list.Find("core") >= 0 ? cell(row, "core") : cell(row, "row") + "-" + cell(row, "column");
    auto labels = LabelsInName(name);
    if (!labels)
      throw UsageError("{}:{}: \"{}\" is no name of a core; expected a row and a column, as in B7", file, row.line,
                       name);
    if (list.Find("core") < 0 && std::isdigit(static_cast<unsigned char>(name[0])) != 0 && labels->first.is_letter)
      std::swap(labels->first, labels->second);
    const size_t sector = std::ranges::find(sectors, cell(row, "sector")) - sectors.begin();
    if (sector == sectors.size()) sectors.push_back(cell(row, "sector"));
    cores.push_back({sector, labels->first, labels->second, &row});
    of_sector = {std::max(of_sector.width, labels->second.number), std::max(of_sector.height, labels->first.number)};
  }
  if (cores.empty() || of_sector.Area() * std::ssize(sectors) > kMostPlacesInMap)
    throw UsageError("{} must list from 1 to {} cores", file, kMostPlacesInMap);

  CoreMap map{{of_sector.width * static_cast<int>(sectors.size()), of_sector.height}};
  const bool is_complete = 2 * std::ssize(cores) > map.size.Area();  // Then a core that it lacks is not there.
  for (int i = 0; i < map.size.Area(); ++i) {
    const auto [row, column] = std::div(i, map.size.width);
    map.entries.push_back(
        {NameAt({cores[0].row.is_letter, row + 1}, {cores[0].column.is_letter, column % of_sector.width + 1},
                sectors[column / of_sector.width]),
         "", is_complete});
  }
  std::vector<bool> is_listed(map.entries.size());
  for (const auto& [sector, row, column, source] : cores) {
    const size_t place = (row.number - 1) * map.size.width + sector * of_sector.width + column.number - 1;
    CoreMap::Entry& entry = map.entries[place];
    if (is_listed[place])
      throw UsageError("{}:{}: the core {} stands there twice; give each slide a map of its own", file, source->line,
                       entry.name);
    is_listed[place] = true;
    entry.patient = IsMissing(cell(*source, "patient")) ? "" : cell(*source, "patient");
    entry.is_blank = entry.patient.empty();
  }
  return map;
}

// The labelled rows or columns of a sheet. The labels count up or down by one, and begin anew with each sector.
struct Axis {
  struct Line {
    size_t index;
    LineLabel label;
    int sector;
  };

  explicit Axis(const std::vector<std::string>& cells) {
    std::map<int, int> seen;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::optional<LineLabel> label = LineLabel::In(cells[i]);
      if (!label) continue;
      const bool follows = !lines.empty() && std::abs(label->number - lines.back().label.number) == 1 &&
                           label->is_letter == lines.back().label.is_letter;
      steps += follows ? 1 : 0;
      lines.push_back({i, *label, seen[label->number]++});
    }
  }

  bool IsSound() const {
    return steps > 0 && std::ranges::count(lines, 1, [](const Line& one) { return one.label.number; }) > 0 &&
           2 * steps >= std::ssize(lines);
  }
  int Sectors() const { return std::ranges::max(lines, {}, &Line::sector).sector + 1; }

  std::vector<Line> lines;
  int steps = 0;
};

// The labels stand in the first line that has any in order, or else in the last.
template <class Fits>
std::optional<size_t> FindAxis(const std::vector<std::vector<std::string>>& lines, const Fits& fits) {
  for (size_t i = 0; i < lines.size(); ++i) {
    const size_t index = i % 2 == 0 ? i / 2 : lines.size() - 1 - i / 2;
    if (Axis(lines[index]).IsSound() && fits(index)) return index;
  }
  return std::nullopt;
}

std::optional<CoreMap> MapFromGrid(const std::vector<std::vector<std::string>>& sheet) {
  std::vector<std::vector<std::string>> by_column(sheet.empty() ? 0 : sheet[0].size());
  for (const std::vector<std::string>& row : sheet) {
    for (size_t x = 0; x < row.size(); ++x) by_column[x].push_back(row[x]);
  }
  const auto header = FindAxis(sheet, [](size_t /*row*/) { return true; });
  const auto margin =
      header ? FindAxis(by_column, [&](size_t x) { return !LineLabel::In(sheet[*header][x]); }) : std::nullopt;
  if (!header || !margin) return std::nullopt;

  const Axis columns(sheet[*header]);
  const Axis rows(by_column[*margin]);
  CoreMap map{{static_cast<int>(columns.lines.size()), static_cast<int>(rows.lines.size())}};
  for (const Axis::Line& row : rows.lines) {
    for (const Axis::Line& column : columns.lines) {
      const std::string& cell = sheet[row.index][column.index];
      const bool is_blank =
          IsMissing(cell) || std::ranges::count(std::array{"-", "empty", "blank"}, Lowercase(cell)) > 0;
      const std::string sector = rows.Sectors() * columns.Sectors() > 1
                                     ? std::to_string(row.sector * columns.Sectors() + column.sector + 1)
                                     : "";
      map.entries.push_back({NameAt(row.label, column.label, sector), is_blank ? "" : cell, is_blank});
    }
  }
  return map;
}

}  // namespace

CoreMap ReadCoreMap(const Path& path) {
  const std::string name = path.string();
  const std::string text = ReadTable(path, kLargestMap);
  if (HasColumn(text, name, "patient")) {
    const Manifest list = ParseManifest(text, name, "patient");
    if (list.Find("core") >= 0 || (list.Find("row") >= 0 && list.Find("column") >= 0)) return MapFromList(list, name);
  }
  if (std::optional<CoreMap> map = MapFromGrid(ParseCells(text, name))) return std::move(*map);
  throw UsageError(
      "{}: expected the columns core and patient, or a grid with the numbers 1, 2, 3 or the letters A, B, C along two "
      "of its sides",
      name);
}

}  // namespace slidemill
