#include "study/summarize/region_table.h"

#include "results/json.h"
#include "results/summary/summary.h"
#include "study/summarize/group_figures.h"

namespace slidemill {
namespace {

// A row's keys are the slide's id, and the region's name and class.
using RegionRow = std::pair<std::vector<std::string>, GroupCounts>;

// Regions of one slide that have one name and one class are one row, since their objects cannot be told apart.
void AddRegionsOf(const std::string& id, const Json& regions, std::vector<RegionRow>& rows) {
  std::map<std::vector<std::string>, size_t> places;
  for (const Json& region : regions) {
    const auto [place, is_new] = places.try_emplace({id, region.at("name"), region.at("class")}, rows.size());
    if (is_new)
      rows.emplace_back(place->first,
                        GroupCounts{.by_class = region.value("classes", std::map<std::string, ClassCounts>())});
    GroupCounts& counts = rows[place->second].second;
    counts.objects += Count<int64_t>(region.at("objects"));
    const Json by_grade = region.value("epithelial_cells_by_grade", Json::array());
    for (size_t grade = 0; grade < by_grade.size(); ++grade)
      counts.epithelial.by_grade.at(grade) += Count<int64_t>(by_grade[grade]);
    counts.areas.Add(GroupAreas::Of(region));
  }
}

}  // namespace

std::string FormatRegionTable(const JobFolder& folder, const Cohort& cohort, const std::vector<SlideRow>& rows,
                              bool makes_regions) try {
  GroupFigures figures;
  std::vector<RegionRow> regions;
  for (size_t i = 0; i < rows.size(); ++i) {
    const SlideInput& slide = cohort.slides[i];
    if (!rows[i].HasResults() || (slide.roi.empty() && slide.earlier.empty() && !makes_regions)) continue;
    const Json summary = ReadSummaryAsJson(folder.Slide(slide.id));
    if (!summary.contains("regions")) continue;
    figures.AddSlide(rows[i]);
    AddRegionsOf(slide.id, summary["regions"], regions);
    if (summary.contains("schema")) figures.AddClassesOf(SchemaFrom(summary["schema"]).value_or(Schema()));
  }
  if (regions.empty()) return {};
  std::vector<std::string> names{"id", kRegionField, kRegionClassField};
  std::ranges::copy(figures.Names(), std::back_inserter(names));
  std::string table = CsvLine(names);
  for (const auto& [keys, counts] : regions) table += CsvLine(keys, figures.CellsOf(counts));
  return table;
} catch (const Json::exception& error) {
  throw SlideError("a summary is damaged: {}", error.what());
}

}  // namespace slidemill
