#include "api/manifest.h"

#include <algorithm>
#include <optional>

#include "api/folder_search.h"
#include "api/workbook.h"
#include "core/encoding.h"
#include "core/error.h"
#include "core/text.h"

namespace slidemill {
namespace {

constexpr int kMostTitleLines = 20;
constexpr char kNoSeparator = '\n';  // with one column, a comma is part of the path

// RFC 4180, with any line ending, and spaces allowed around the quotes.
class RecordReader {
 public:
  RecordReader(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  bool AtEnd() const { return rest_.empty(); }
  int line() const { return line_; }

  std::vector<std::string> Read(char separator) {
    std::vector<std::string> cells{ReadCell(separator)};
    while (separator != kNoSeparator && Take({&separator, 1})) {
      if (cells.size() == Manifest::kMostColumns) {
        throw UsageError("{}:{}: the row exceeds the limit of {} columns", name_, line_, Manifest::kMostColumns);
      }
      cells.push_back(ReadCell(separator));
    }
    TakeLineEnd();
    return cells;
  }

  void SkipLine() {
    TakeUntil("\r\n");
    TakeLineEnd();
  }

 private:
  bool Take(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(expected.size());
    return true;
  }

  std::string_view TakeUntil(std::string_view stops) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void TakeLineEnd() {
    if (Take("\r\n") || Take("\n") || Take("\r")) ++line_;
  }

  std::string ReadCell(char separator) {
    const std::string stops{separator, '\r', '\n'};
    while (Take(" ")) continue;
    if (!Take("\"")) return std::string(Trim(TakeUntil(stops)));
    const int opened = line_;
    std::string cell(TakeUntil("\""));
    while (Take("\"\"")) cell.append("\"").append(TakeUntil("\""));
    if (!Take("\"")) throw UsageError("{}:{}: a quote opens here and never closes", name_, opened);
    line_ += static_cast<int>(std::ranges::count(cell, '\n'));
    if (!Trim(TakeUntil(stops)).empty()) {
      throw UsageError("{}:{}: text follows a closing quote; inside quotes, write a quote twice", name_, line_);
    }
    return std::string(Trim(cell));
  }

  std::string_view rest_;
  std::string_view name_;
  int line_ = 1;
};

// The separator, if the reader stands at the header.
std::optional<char> SeparatorOfHeader(const RecordReader& reader, std::string_view name, std::string_view key) {
  std::optional<char> found;
  for (const char separator : {kNoSeparator, ',', ';', '\t'}) {
    std::vector<std::string> cells;
    try {
      cells = RecordReader(reader).Read(separator);
    } catch (const UsageError&) {
      continue;  // a title need not be valid CSV
    }
    if (std::ranges::count(cells, key, Lowercase) == 0 || (cells.size() == 1 && separator != kNoSeparator)) continue;
    if (found && found != kNoSeparator) {
      throw UsageError("{}:{}: the header can be split in two ways that both have a {} column; use one separator", name,
                       reader.line(), key);
    }
    found = separator;
  }
  return found;
}

std::optional<char> FindHeader(RecordReader& reader, std::string_view name, std::string_view key) {
  for (int title = 0; title <= kMostTitleLines && !reader.AtEnd(); ++title, reader.SkipLine()) {
    if (const std::optional<char> separator = SeparatorOfHeader(reader, name, key)) return separator;
  }
  return std::nullopt;
}

char SkipToHeader(RecordReader& reader, std::string_view name, std::string_view key) {
  if (const std::optional<char> separator = FindHeader(reader, name, key)) return *separator;
  throw UsageError("{}: there is no header with a column named \"{}\"; begin the file with a line {}", name, key,
                   key == "path" ? "such as: path,id,mpp" : "that names its columns");
}

bool IsEmpty(const std::string& cell) { return cell.empty(); }

}  // namespace

int Manifest::Find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, Lowercase);
  return found != columns.end() ? static_cast<int>(found - columns.begin()) : -1;
}

bool IsNamedAsTable(const Path& path) {
  return HasExtension(path, {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers"});
}

std::string ReadTable(const Path& path, size_t largest) {
  const std::string bytes = ReadUserFile(path, largest);
  if (bytes.starts_with("\xd0\xcf\x11\xe0")) {
    throw UsageError(
        "{} is a workbook in Excel's old format, or has a password; save it as .xlsx without one, or as \"CSV UTF-8\"",
        path.string());
  }
  return DecodeText(bytes.starts_with("PK\x03\x04") ? WorkbookAsCsv(path) : bytes, path.string());
}

std::vector<std::vector<std::string>> ParseCells(std::string_view text, std::string_view name) {
  const char separator =
      std::ranges::max({'\t', ';', ','}, {}, [text](char one) { return std::ranges::count(text, one); });
  std::vector<std::vector<std::string>> rows;
  size_t width = 0;
  for (RecordReader reader(text, name); !reader.AtEnd();) {
    width = std::max(width, rows.emplace_back(reader.Read(separator)).size());
    if (rows.size() > Manifest::kMostColumns)
      throw UsageError("{}: the grid exceeds the limit of {} rows", name, Manifest::kMostColumns);
  }
  for (std::vector<std::string>& row : rows) row.resize(width);
  return rows;
}

bool HasColumn(std::string_view text, std::string_view name, std::string_view key) {
  RecordReader reader(text, name);
  return FindHeader(reader, name, key).has_value();
}

Manifest ParseManifest(std::string_view text, std::string_view name, std::string_view key) {
  RecordReader reader(text, name);
  const char separator = SkipToHeader(reader, name, key);
  const int header_line = reader.line();
  Manifest manifest{reader.Read(separator)};
  std::vector<std::string>& columns = manifest.columns;
  while (columns.back().empty()) columns.pop_back();
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (columns[i].empty()) columns[i] = fmt::format("column_{}", i + 1);
    if (manifest.Find(Lowercase(columns[i])) != i) {
      throw UsageError("{}:{}: two columns are named \"{}\"; rename one", name, header_line, columns[i]);
    }
  }

  while (!reader.AtEnd()) {
    Manifest::Row row{reader.line(), reader.Read(separator)};
    if (std::ranges::all_of(row.cells, IsEmpty)) continue;
    if (row.cells.size() > columns.size() &&
        !std::all_of(row.cells.begin() + std::ssize(columns), row.cells.end(), IsEmpty)) {
      throw UsageError(
          "{}:{}: the row has {} cells and the header {}, so it is unclear which is which; put quotes around a path or "
          "a number that holds a \"{}\"",
          name, row.line, row.cells.size(), columns.size(), separator);
    }
    row.cells.resize(columns.size());
    row.cells.shrink_to_fit();
    manifest.rows.push_back(std::move(row));
    if (manifest.rows.size() > Manifest::kMostRows || manifest.rows.size() * columns.size() > Manifest::kMostCells) {
      throw UsageError("{}: the manifest exceeds the limit of {} rows, or of {} cells; split it", name,
                       Manifest::kMostRows, Manifest::kMostCells);
    }
  }
  return manifest;
}

}  // namespace slidemill
