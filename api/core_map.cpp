#include "api/core_map.h"

#include "api/manifest.h"
#include "core/text.h"
#include "study/core_grid.h"

namespace slidemill {
namespace {

constexpr size_t kLargestMap = 4 << 20;

void AddCore(const std::string& core, const std::string& patient, const std::string& place_in_file, CoreMap& map) {
  const std::optional<Point> place = PlaceOfCore(core);
  if (!place)
    throw UsageError("{}: \"{}\" is no name of a core; rows have letters and columns numbers, as in B7", place_in_file,
                     core);
  if (!map.patients.emplace(NameOfCore(*place), IsMissing(patient) ? "" : patient).second)
    throw UsageError("{}: the core {} stands there twice; give each slide a map of its own", place_in_file,
                     NameOfCore(*place));
  map.size = {std::max(map.size.width, place->x + 1), std::max(map.size.height, place->y + 1)};
}

}  // namespace

CoreMap ReadCoreMap(const Path& path) {
  const std::string name = path.string();
  const std::string text = ReadTable(path, kLargestMap);
  const bool is_list = HasColumn(text, name, "core") && ParseManifest(text, name, "core").Find("patient") >= 0;
  const Manifest table =
      is_list || HasColumn(text, name, "1") ? ParseManifest(text, name, is_list ? "core" : "1") : Manifest();
  if (!is_list && table.Find("1") != 1) {
    throw UsageError(
        "{}: expected the columns core and patient, or a grid with the numbers 1, 2, 3 above it and the letters A, B, "
        "C to its left",
        name);
  }
  CoreMap map;
  for (const auto& [line, cells] : table.rows) {
    const std::string place = fmt::format("{}:{}", name, line);
    if (is_list) AddCore(cells[table.Find("core")], cells[table.Find("patient")], place, map);
    for (size_t column = 1; column < cells.size() && !is_list; ++column)
      AddCore(cells[0] + table.columns[column], cells[column], place, map);
  }
  if (map.patients.empty()) throw UsageError("{} lists no core", name);
  const auto row_of = [](const Manifest::Row& row) { return PlaceOfCore(row.cells[0] + "1").value_or(Point()).y; };
  map.counts_upwards = !is_list && table.rows.size() > 1 && std::ranges::is_sorted(table.rows, std::greater(), row_of);
  return map;
}

}  // namespace slidemill
