#include "study/summarize/region_table.h"

#include "results/summary/summary_file.h"
#include "study/summarize/group_figures.h"

namespace slidemill {
namespace {

// A row's keys are the slide's id, and the region's name and class.
using RegionRow = std::pair<std::vector<std::string>, GroupCounts>;

// Regions of one slide that have one name and one class are one row, since their objects cannot be told apart.
void AddRegionsOf(const std::string& id, const Summary& summary, std::vector<RegionRow>& rows) {
  std::map<std::vector<std::string>, size_t> places;
  for (const RegionSummary& region : summary.regions) {
    const auto [place, is_new] = places.try_emplace({id, region.name, region.class_name}, rows.size());
    if (is_new) rows.emplace_back(place->first, GroupCounts());
    GroupCounts& counts = rows[place->second].second;
    if (region.classes) counts.by_class.insert(region.classes->begin(), region.classes->end());
    counts.objects += region.objects;
    const auto* by_grade = std::get_if<std::vector<int64_t>>(region.figures.Find(kEpithelialCellsByGrade));
    for (size_t grade = 0; by_grade != nullptr && grade < std::min(by_grade->size(), counts.epithelial.by_grade.size());
         ++grade)
      counts.epithelial.by_grade[grade] += (*by_grade)[grade];
    counts.areas.Add(GroupAreas::Of(region));
  }
}

}  // namespace

std::string FormatRegionTable(const JobFolder& folder, const Cohort& cohort, const std::vector<SlideRow>& rows,
                              bool makes_regions) {
  GroupFigures figures;
  std::vector<RegionRow> regions;
  for (size_t i = 0; i < rows.size(); ++i) {
    const SlideInput& slide = cohort.slides[i];
    if (!rows[i].HasResults() || (slide.roi.empty() && slide.earlier.empty() && !makes_regions)) continue;
    const Summary summary = RequireSummary(folder.Slide(slide.id));
    if (summary.regions.empty()) continue;
    figures.AddSlide(rows[i]);
    AddRegionsOf(slide.id, summary, regions);
    if (summary.schema) figures.AddClassesOf(*summary.schema);
  }
  if (regions.empty()) return {};
  std::vector<std::string> names{"id", kRegionField, kRegionClassField};
  std::ranges::copy(figures.Names(), std::back_inserter(names));
  std::string table = CsvLine(names);
  for (const auto& [keys, counts] : regions) table += CsvLine(keys, figures.CellsOf(counts));
  return table;
}

}  // namespace slidemill
