#include "api/joined_table.h"

#include <map>
#include <set>

#include "api/cohort.h"
#include "api/manifest.h"
#include "core/encoding.h"
#include "core/text.h"

namespace slidemill {
namespace {

constexpr size_t kLargestJoinedTable = 64 << 20;

// The header is the first line that names any of the study's columns.
Manifest ParseWithAnyKey(const std::string& text, const std::string& name, std::vector<std::string> keys) {
  keys.insert(keys.begin(), "id");
  std::optional<Manifest> found;
  for (const std::string& key : keys) {
    if ((found && found->Find(Lowercase(key)) >= 0) || !HasColumn(text, name, Lowercase(key))) continue;
    Manifest table = ParseManifest(text, name, Lowercase(key));
    if (!found || table.rows.size() > found->rows.size()) found = std::move(table);
  }
  if (!found)
    throw UsageError("{} has no column that the study has too; name one of its columns {}", name, Join(keys, " or "));
  return std::move(*found);
}

std::string ListOfKeys(const std::set<std::string>& keys) {
  constexpr size_t kMostListed = 50;
  std::vector<std::string> listed(keys.begin(),
                                  std::next(keys.begin(), static_cast<ptrdiff_t>(std::min(keys.size(), kMostListed))));
  if (keys.size() > kMostListed) listed.push_back(fmt::format("and {} more", keys.size() - kMostListed));
  return Join(listed, ", ");
}

}  // namespace

JoinedTable JoinTable(const Path& table, const StoredStudy& study) {
  const std::string name = table.string();
  const Manifest manifest = ParseWithAnyKey(ReadTable(table, kLargestJoinedTable), name, study.column_names);
  const auto key = std::ranges::find_if(manifest.columns, [&](const std::string& column) {
    return Lowercase(column) == "id" || study.FindColumn(column);
  });
  const auto place = key - manifest.columns.begin();
  const std::optional<size_t> own = Lowercase(*key) == "id" ? std::nullopt : study.FindColumn(*key);

  std::map<std::wstring, const Manifest::Row*> rows;
  std::set<std::string> only_there;
  for (const Manifest::Row& row : manifest.rows) {
    const std::string& cell = row.cells[place];
    if (cell.empty()) continue;
    const auto [first, is_new] = rows.emplace(FoldCase(own ? cell : SafeId(cell)), &row);
    if (!is_new) {
      throw UsageError("{}:{}: the {} \"{}\" is there twice, first in line {}; keep one row for each", name, row.line,
                       *key, cell, first->second->line);
    }
    only_there.insert(cell);
  }

  JoinedTable joined{manifest.columns};
  joined.columns.erase(joined.columns.begin() + place);
  std::set<std::string> only_here;
  for (const StoredSlide& slide : study.slides) {
    const std::string& cell = own ? slide.cells[*own] : slide.id;
    const auto found = rows.find(FoldCase(cell));
    std::optional<std::vector<std::string>>& cells = joined.cells.emplace_back();
    if (found == rows.end()) {
      only_here.insert(cell.empty() ? fmt::format("that of {}, which has none", slide.id) : cell);
      continue;
    }
    only_there.erase(found->second->cells[place]);
    cells = found->second->cells;
    cells->erase(cells->begin() + place);
  }
  if (only_there.size() == rows.size()) {
    throw UsageError(
        "{} is joined on its column {}, but none of its values is the study's. It has {}; the study has {}", name, *key,
        ListOfKeys(only_there), ListOfKeys(only_here));
  }
  if (!only_there.empty())
    log::Warning("the study has no slide for the {1} {2} of {0}", name, *key, ListOfKeys(only_there));
  if (!only_here.empty()) log::Warning("{} has no row for the {} {}", name, *key, ListOfKeys(only_here));
  return joined;
}

}  // namespace slidemill
