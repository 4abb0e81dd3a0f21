#include "results/summary/slide_table.h"

#include "core/csv_cell.h"
#include "core/json.h"
#include "objects/classes.h"
#include "results/summary/figures.h"

namespace slidemill {

std::string FormatSlideTable(const Cohort& cohort, const std::vector<SlideRow>& rows) {
  const std::vector<std::string_view> first_names = Split(kSlideTableStart, ',');
  std::vector<std::string> cells(first_names.begin(), first_names.end());
  cells.insert(cells.end(), kFigureNames.begin(), kFigureNames.end());
  for (std::string name : cohort.column_names) {
    while (std::ranges::count(cells, Lowercase(TextCell(name)), Lowercase) > 0) name.insert(0, "manifest_");
    cells.push_back(TextCell(name));
  }
  const size_t width = cells.size();
  const std::vector<std::string> optional_names = OptionalFigureNames(rows);
  std::vector<std::string> last_names = optional_names;
  last_names.insert(last_names.end(), {"stain", "blurred_share"});
  for (std::string name : last_names) {
    while (std::ranges::count(cells, Lowercase(TextCell(name)), Lowercase) > 0) name.insert(0, "slidemill_");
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
    for (const std::string& name : optional_names)
      cells.push_back(row.optional_figures.contains(name) ? FigureCell(name, row.optional_figures.at(name)) : "");
    cells.insert(cells.end(), {TextCell(row.stain), NumberCell(row.blurred_share)});
    table += Join(cells, ",") + "\n";
  }
  return AsUtf8(table);
}

}  // namespace slidemill
