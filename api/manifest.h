// A manifest's text as a table, however a spreadsheet or an editor has saved it.
#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "core/file.h"

namespace slidemill {

struct Manifest {
  struct Row {
    int line;
    std::vector<std::string> cells;  // one for each column, without padding
  };

  static constexpr size_t kMostRows = 1'000'000;
  static constexpr size_t kMostCells = 10'000'000;
  static constexpr size_t kMostColumns = 1000;

  std::vector<std::string> columns;  // as written, without padding; no two differ only in case
  std::vector<Row> rows;             // none is empty

  // The column with this lower-case name in any case, or -1.
  int Find(std::string_view name) const;
};

// Whether a file's name is that of a table, of a format that can be read or not.
bool IsNamedAsTable(const Path& path);
// A table's text, from CSV or from a workbook, in a file of up to so many bytes. Throws UsageError.
std::string ReadTable(const Path& path, size_t largest);

// The header is the first line with a column named `key`, and shows whether commas, semicolons or tabs part the
// cells. Throws UsageError, with `name` and the line.
Manifest ParseManifest(std::string_view text, std::string_view name, std::string_view key = "path");
// A table without a header, whose rows are made equally long. The separator is the commonest of the three.
std::vector<std::vector<std::string>> ParseCells(std::string_view text, std::string_view name);

// Whether there is such a header.
bool HasColumn(std::string_view text, std::string_view name, std::string_view key);

}  // namespace slidemill
