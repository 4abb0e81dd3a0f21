#include "study/summarize/summary_table.h"

#include <set>

#include "core/csv_cell.h"
#include "study/summarize/group_figures.h"

namespace slidemill {
namespace {

using Texts = std::vector<std::string>;
using Heading = std::vector<std::pair<size_t, std::string>>;  // the rank and the value of each key of `across`

struct SummaryRow {
  Texts keys;
  std::set<size_t> slides;
  std::map<Heading, const Texts*> cells;
};

std::vector<SummaryRow> RowsOf(const std::vector<SummaryGroup>& groups, size_t keys_of_rows) {
  std::vector<SummaryRow> rows;
  std::map<Texts, size_t> places;
  for (const SummaryGroup& group : groups) {
    const Texts keys(group.keys.begin(), group.keys.begin() + static_cast<ptrdiff_t>(keys_of_rows));
    const auto [place, is_new] = places.try_emplace(keys, rows.size());
    SummaryRow& row = is_new ? rows.emplace_back(SummaryRow{keys}) : rows[place->second];
    row.slides.insert(group.slides.begin(), group.slides.end());
    Heading heading;
    for (size_t key = keys_of_rows; key < group.keys.size(); ++key)
      heading.emplace_back(group.ranks[key], group.keys[key]);
    if (!group.cells.empty()) row.cells[heading] = &group.cells;
  }
  return rows;
}

std::vector<size_t> ColumnsToShow(const StoredStudy& study, const SummaryRequest& request,
                                  const std::vector<SummaryRow>& rows) {
  std::vector<size_t> shown;
  Texts varying;
  for (const size_t column : request.joined) {
    const auto is_it = [&](const std::string& key) { return study.FindColumn(key) == column; };
    if (std::ranges::any_of(request.by, is_it) || std::ranges::any_of(request.across, is_it)) continue;
    const auto cell_of = [&](size_t slide) -> const std::string& { return study.slides[slide].cells[column]; };
    const auto varies = [&](const SummaryRow& row) {
      return std::ranges::adjacent_find(row.slides, std::not_equal_to(), cell_of) != row.slides.end();
    };
    std::ranges::any_of(rows, varies) ? varying.push_back(study.column_names[column]) : shown.push_back(column);
  }
  if (!varying.empty())
    log::Info("--with: a row's slides differ in {}, so the table leaves that out", Join(varying, ", "));
  return shown;
}

std::string PrefixOf(const Heading& heading) {
  std::string prefix;
  for (const auto& [rank, value] : heading) prefix += (value.empty() ? "none" : value) + ".";
  return prefix;
}

bool IsExcluded(const StoredSlide& slide) { return slide.row.status == Status::kExcluded; }

Texts CellsOfRow(const StoredStudy& study, const SummaryRow& row, const std::set<Heading>& headings, size_t figures) {
  Texts failed;
  Texts partial;
  Texts excluded;
  for (const size_t slide : row.slides) {
    if (!study.slides[slide].row.HasResults())
      (IsExcluded(study.slides[slide]) ? excluded : failed).push_back(study.slides[slide].id);
    if (study.slides[slide].row.status == Status::kPartial) partial.push_back(study.slides[slide].id);
  }
  Texts cells{std::to_string(row.slides.size() - failed.size() - excluded.size())};
  for (const Heading& heading : headings) {
    const size_t width = cells.size() + figures;
    if (row.cells.contains(heading)) std::ranges::copy(*row.cells.at(heading), std::back_inserter(cells));
    cells.resize(width);
  }
  if (std::ranges::any_of(study.slides, IsExcluded)) cells.push_back(TextCell(Join(excluded, "; ")));
  cells.insert(cells.end(), {TextCell(Join(failed, "; ")), TextCell(Join(partial, "; "))});
  return cells;
}

}  // namespace

std::string FormatSummary(const StoredStudy& study, const SummaryRequest& request, const Texts& figures,
                          const std::vector<SummaryGroup>& groups) {
  constexpr size_t kMostColumnsAcross = 16384;
  const std::vector<SummaryRow> rows = RowsOf(groups, request.by.size());
  const std::vector<size_t> joined = ColumnsToShow(study, request, rows);
  std::set<Heading> headings;
  if (request.across.empty()) headings.emplace();
  for (const SummaryRow& row : rows) {
    for (const auto& [heading, cells] : row.cells) headings.insert(heading);
  }
  if (headings.size() > 1 && headings.size() * figures.size() > kMostColumnsAcross)
    throw UsageError("--across would make more than the limit of {} columns; move a key to --by", kMostColumnsAcross);

  Texts names{"slides"};
  for (const Heading& heading : headings) {
    for (const std::string& figure : figures) names.push_back(PrefixOf(heading) + figure);
  }
  if (std::ranges::any_of(study.slides, IsExcluded)) names.emplace_back("excluded_slides");
  names.insert(names.end(), {"failed_slides", "partial_slides"});
  Texts users = request.by;
  for (const size_t column : joined) users.push_back(study.column_names[column]);
  for (size_t i = users.size(); i-- > 0;)
    names.insert(names.begin(), (std::ranges::count(names, users[i]) > 0 ? "manifest_" : "") + users[i]);

  std::string table = CsvLine(names);
  for (const SummaryRow& row : rows) {
    Texts keys = row.keys;
    for (const size_t column : joined) keys.push_back(study.slides[*row.slides.begin()].cells[column]);
    table += CsvLine(keys, CellsOfRow(study, row, headings, figures.size()));
  }
  return table;
}

}  // namespace slidemill
