#include "results/summary/object_figures.h"

#include "core/error.h"
#include "ops/catalog.h"
#include "results/summary/figures.h"
#include "results/summary/slide_figures.h"

namespace slidemill {
namespace {

// Each region that has objects is visited once, with their counts.
void ForEachCountedRegion(const ObjectStatistics& statistics, Summary& summary, const auto& visit) {
  auto unvisited = statistics.by_region;
  for (RegionSummary& region : summary.regions) {
    const auto entry = unvisited.extract({region.name, region.class_name});
    visit(region, entry ? entry.mapped() : ObjectStatistics::Counts());
  }
}

StepFigures FiguresOfClasses(const Field& field, const ClassCounts& counts) {
  StepFigures figures;
  std::vector<int64_t> by_class;
  for (const ObjectClass& one : field.classes) {
    figures["count_" + one.name] = by_class.emplace_back(counts.at(one.name));
    figures["share_" + one.name] = ShareOf(counts, one.name);
  }
  if (!HoldsGrades(field)) return figures;
  figures = {{"objects_by_class", by_class}, {"positive_share", PositiveShare(counts)}};
  if (HasHScore(field)) figures["h_score"] = HScore(counts);
  return figures;
}

// Whether a step's figures are of the objects as they were then.
bool DependsOnObjects(const StepFigures& figures) {
  const auto has = [&](const Column& figure) { return figures.contains(figure.name); };
  return figures.contains("positive_share") ||
         std::ranges::any_of(figures, IsFigureOfClass, &StepFigures::Entry::first) ||
         std::ranges::any_of(AllOperations(),
                             [&](const Operation* one) { return std::ranges::any_of(one->figures, has); });
}

}  // namespace

void CountObjects(const Schema& schema, const ObjectStatistics& statistics, Summary& summary) {
  SlideRow& row = summary.row;
  row.objects = statistics.all.objects;
  row.Figure("objects_per_mm2") = IfDefined(Density(statistics.all.objects, summary.TissueMm2()));
  const auto area = statistics.totals.find(schema.Find("area_um2").value_or(Schema::kId));
  row.Figure("mean_area_um2") =
      IfDefined(area != statistics.totals.end() ? NumberOf(FiguresOf(area->second), "mean") : NAN);
  if (row.status == Status::kNoTissue && row.objects > 0) row.status = Status::kOk;
  ForEachCountedRegion(statistics, summary, [](RegionSummary& region, const ObjectStatistics::Counts& counts) {
    region.objects = counts.objects;
    region.objects_per_mm2 = Density(counts.objects, region.area_mm2);
    region.objects_per_tissue_mm2 = Density(counts.objects, region.tissue_mm2);
  });
}

// A slide's row takes a figure from the first entry that has it, so the class that QuPath shows comes first.
void AddColumns(const Schema& schema, const ObjectStatistics& statistics, Summary& summary) {
  for (const auto& [field, totals] : statistics.totals) summary.features[schema.fields[field].name] = FiguresOf(totals);
  const Named<StepFigures> earlier = std::exchange(summary.steps, {});
  if (const std::optional<size_t> shown = schema.FindClass()) summary.steps[schema.fields[*shown].name];
  for (const auto& [field, counts] : statistics.all.by_class)
    summary.steps[schema.fields[field].name] = Rounded(FiguresOfClasses(schema.fields[field], counts));
  summary.steps.EraseIf([](const StepFigures& figures) { return figures.empty(); });
  for (const auto& [name, figures] : earlier) {
    if (!DependsOnObjects(figures) && !summary.steps.contains(name)) summary.steps[name] = figures;
  }
}

void AddFindings(const Schema& schema, const SlideFindings& findings, Summary& summary) {
  for (const auto& [step, figures] : findings.figures) summary.steps[step].Update(Rounded(figures));
  for (const auto& [column, areas] : findings.areas) {
    StepFigures mm2;
    for (const ObjectClass& place : schema.fields[schema.Require(column)].classes)
      mm2.emplace_back(place.name, areas.at(mm2.size()) * schema.scale.Level0Mm2());
    summary.areas[column] = Rounded(mm2);
  }
  for (const std::string& warning : findings.warnings) summary.AddWarning(warning);
}

void AddClassesOfRegions(const Schema& schema, const ObjectStatistics& statistics, Summary& summary) {
  ForEachCountedRegion(statistics, summary, [&](RegionSummary& region, const ObjectStatistics::Counts& counts) {
    Named<ClassCounts>& classes = region.classes.emplace();
    for (const auto& [field, by_class] : counts.by_class) classes[schema.fields[field].name] = by_class;
  });
}

void AddEpithelialIndex(const Schema& schema, const ObjectStatistics& statistics, Summary& summary) {
  const std::optional<EpithelialGrades> grades = EpithelialGrades::Of(schema);
  if (!grades) return;
  const auto figures = [&](const EpithelialIndex& index) {
    StepFigures all{{"epithelial_cells", index.Cells()},
                    {kEpithelialCellsByGrade, std::vector(index.by_grade.begin(), index.by_grade.end())}};
    std::ranges::copy(FiguresOf(index, grades->is_of_membranes()), std::back_inserter(all));
    return Rounded(all);
  };
  if (const EpithelialIndex& all = statistics.all.epithelial; grades->is_of_membranes() && std::isnan(all.Score())) {
    summary.AddWarning(fmt::format("there is no {}, since it needs {} epithelial cells and the slide has {}",
                                   kMembraneScore, EpithelialIndex::kFewestToScore, all.Cells()));
  }
  summary.steps["epithelial_index"] = figures(statistics.all.epithelial);
  ForEachCountedRegion(statistics, summary, [&](RegionSummary& region, const ObjectStatistics::Counts& counts) {
    region.figures.Update(figures(counts.epithelial));
  });
}

}  // namespace slidemill
