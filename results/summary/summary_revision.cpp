#include "results/summary/summary_revision.h"
#include "ops/catalog.h"
#include "results/summary/figures.h"

#include <cmath>
#include <numeric>
#include "results/summary/mask_area.h"

namespace slidemill {
namespace {

void AddWarning(const std::string& warning, Json& summary) {
  std::vector<std::string> warnings = summary.value("warnings", std::vector<std::string>());
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  summary["warnings"] = warnings;
  summary["message"] = Join(warnings, "; ");
}

// The density is null where there is no scale or no area.
Json DensityIn(const Json& mm2, int64_t objects) {
  return Significant(mm2.is_number() && mm2 > 0 ? static_cast<double>(objects) / mm2.get<double>() : NAN);
}

double SquareMillimetresPerPixel(const Scale& scale) { return std::pow(scale.level0_mpp.value_or(NAN) / 1000, 2); }

// Each region that has objects is visited once, with their counts.
template <class Visit>
void ForEachCountedRegion(const ObjectStatistics& statistics, Json& summary, const Visit& visit) {
  if (!summary.contains("regions")) return;
  auto unvisited = statistics.by_region;
  for (Json& region : summary["regions"]) {
    const auto entry = unvisited.extract({region.at("name"), region.at("class")});
    visit(region, entry ? entry.mapped() : ObjectStatistics::Counts());
  }
}

StepFigures FiguresOfClasses(const Field& field, const ClassCounts& counts) {
  StepFigures figures;
  std::vector<double> by_class;
  for (const ObjectClass& one : field.classes) {
    by_class.push_back(static_cast<double>(counts.at(one.name)));
    figures.emplace_back("count_" + one.name, counts.at(one.name));
    figures.emplace_back("share_" + one.name, ShareOf(counts, one.name));
  }
  if (!HoldsGrades(field)) return figures;
  figures = {{"objects_by_class", by_class}, {"positive_share", PositiveShare(counts)}};
  if (HasHScore(field)) figures.emplace_back("h_score", HScore(counts));
  return figures;
}

// Whether a step's figures are of the objects as they were then.
bool DependsOnObjects(const Json& figures) {
  const auto has = [&](const Column& figure) { return figures.contains(figure.name); };
  const auto is_of_classes = [](const auto& entry) {
    return entry.first == "positive_share" || IsFigureOfClass(entry.first);
  };
  return std::ranges::any_of(figures.get_ref<const Json::object_t&>(), is_of_classes) ||
         std::ranges::any_of(AllOperations(),
                             [&](const Operation* one) { return std::ranges::any_of(one->figures, has); });
}

StudiedArea::Areas SumOf(const std::vector<StudiedArea::Areas>& by_region) {
  StudiedArea::Areas sum;
  for (const auto& [all, studied, epithelium] : by_region)
    sum = {sum.all + all, sum.studied + studied, sum.epithelium + epithelium};
  return sum;
}

}  // namespace

Json CarryOverSummary(Json earlier, const Json& own) {
  for (const char* key : {"files", "image", "schema", "measurements", "sets"}) earlier.erase(key);
  for (const char* key : {"id", "tiles", "origin"}) earlier[key] = own.at(key);
  for (const Json& warning : own.at("warnings")) AddWarning(warning, earlier);
  if (own.at("status") == NameOf(Status::kPartial)) earlier["status"] = own.at("status");
  earlier["surveyed"].update(own.at("surveyed"));
  return earlier;
}

void AddSet(const std::string& name, Json of_set, Json& summary) {
  const auto known = summary.at("warnings").get<std::vector<std::string>>();
  for (const std::string warning : of_set.at("warnings")) {
    if (std::ranges::count(known, warning) == 0) AddWarning(fmt::format("{}: {}", name, warning), summary);
  }
  if (of_set.at("status") == NameOf(Status::kPartial)) summary["status"] = of_set.at("status");
  of_set.erase("origin");
  summary["sets"][name] = std::move(of_set);
}

void LeaveOutDamage(const std::vector<double>& lost, const Scale& scale, Json& summary) {
  const auto reduce = [&](double pixels, const char* density, Json& entry) {
    Json& area = entry["tissue_area_mm2"];
    if (!area.is_number()) return;
    area = Significant(std::max(0.0, area.get<double>() - pixels * SquareMillimetresPerPixel(scale)));
    if (entry["objects"].is_number()) entry[density] = DensityIn(area, entry["objects"]);
  };
  reduce(std::accumulate(lost.begin(), lost.end(), 0.0), "objects_per_mm2", summary);
  for (size_t i = 1; summary.contains("regions") && i < std::min(lost.size(), summary["regions"].size() + 1); ++i)
    reduce(lost[i], "objects_per_tissue_mm2", summary["regions"][i - 1]);
}

void ReplaceAreas(const SlideLayout& layout, const Scale& scale, Json& summary) {
  const std::vector<StudiedArea::Areas> areas = StudiedArea(layout, scale.level0).AreasOfRegions();
  const double pixel = scale.factor * scale.factor;
  std::vector<SurveyedRegion> regions;
  for (const Region& region : layout.regions()) {
    const StudiedArea::Areas& own = areas[regions.size() + 1];
    if (!region.is_ignored) regions.push_back({region.name, region.class_name, own.all / pixel, own.studied / pixel});
  }
  if (!regions.empty()) summary["regions"] = DescribeRegions(regions, std::vector<int64_t>(regions.size()), scale);
  if (!regions.empty() && !layout.tissue) AddWarning(kNoTissueWarning, summary);
  if ((regions.empty() || !layout.drawings.back().confines) && layout.corrections.left_out.empty()) return;
  summary["tissue_area_mm2"] = Significant(SumOf(areas).studied * SquareMillimetresPerPixel(scale));

  // An earlier run's areas are of more tissue than is studied now, and no pixel is read to measure them again.
  summary.erase("areas_mm2");
  const Json steps = summary.value("steps", Json::object());
  for (const auto& [name, figures] : steps.items()) {
    if (MaskArea::IsAmong(figures)) summary["steps"].erase(name);
  }
}

void AddAreasOfCompartments(const SlideLayout& layout, const Scale& scale, Json& summary) {
  if (!layout.epithelium) return;
  const auto add = [mm2 = SquareMillimetresPerPixel(scale)](const StudiedArea::Areas& areas, Json& entry) {
    entry["areas_mm2"][kCompartmentField] = {
        {kEpitheliumClass, Significant(areas.epithelium * mm2)},
        {kStromaClass, Significant(std::max(areas.studied - areas.epithelium, 0.0) * mm2)}};
  };
  const std::vector<StudiedArea::Areas> areas = StudiedArea(layout, scale.level0).AreasOfRegions();
  add(SumOf(areas), summary);
  for (size_t i = 0; summary.contains("regions") && i < summary["regions"].size(); ++i)
    add(areas.at(i + 1), summary["regions"][i]);
}

void RecountObjects(const Schema& schema, const ObjectStatistics& statistics, Json& summary) {
  const int64_t objects = statistics.all.objects;
  summary["objects"] = objects;
  summary["objects_per_mm2"] = DensityIn(summary["tissue_area_mm2"], objects);
  const auto area = statistics.totals.find(schema.Find("area_um2").value_or(Schema::kId));
  summary["mean_area_um2"] = area != statistics.totals.end() ? DescribeColumn(area->second)["mean"] : Json();
  if (summary["status"] == NameOf(Status::kNoTissue) && objects > 0) summary["status"] = NameOf(Status::kOk);
  ForEachCountedRegion(statistics, summary, [](Json& region, const ObjectStatistics::Counts& counts) {
    region["objects"] = counts.objects;
    region["objects_per_mm2"] = DensityIn(region["area_mm2"], counts.objects);
    region["objects_per_tissue_mm2"] = DensityIn(region["tissue_area_mm2"], counts.objects);
  });
}

// A slide's row takes a figure from the first entry that has it, so the class that QuPath shows comes first.
void ReviseColumns(const Schema& schema, const ObjectStatistics& statistics, Json& summary) {
  for (const auto& [field, totals] : statistics.totals)
    summary["features"][schema.fields[field].name] = DescribeColumn(totals);
  Json steps = Json::object();
  if (const std::optional<size_t> shown = schema.FindClass()) steps[schema.fields[*shown].name] = nullptr;
  for (const auto& [field, counts] : statistics.all.by_class)
    steps[schema.fields[field].name] = DescribeFigures(FiguresOfClasses(schema.fields[field], counts));
  for (const auto& [field, counts] : statistics.all.by_class) {
    if (counts.empty()) steps.erase(schema.fields[field].name);
  }
  const Json earlier = summary.value("steps", Json::object());
  for (const auto& [name, figures] : earlier.items()) {
    if (!DependsOnObjects(figures) && !steps.contains(name)) steps[name] = figures;
  }
  summary["steps"] = steps;
}

void AddFindings(const Schema& schema, const SlideFindings& findings, Json& summary) {
  for (const auto& [step, figures] : findings.figures) summary["steps"][step].update(DescribeFigures(figures));
  for (const auto& [column, areas] : findings.areas) {
    const std::vector<ObjectClass>& places = schema.fields[schema.Require(column)].classes;
    Json& of_column = summary["areas_mm2"][column] = Json::object();
    for (size_t i = 0; i < places.size(); ++i)
      of_column[places[i].name] = Significant(areas.at(i) * SquareMillimetresPerPixel(schema.scale));
  }
  for (const std::string& warning : findings.warnings) AddWarning(warning, summary);
}

void AddClassesOfRegions(const Schema& schema, const ObjectStatistics& statistics, Json& summary) {
  ForEachCountedRegion(statistics, summary, [&](Json& region, const ObjectStatistics::Counts& counts) {
    region["classes"] = Json::object();
    for (const auto& [field, by_class] : counts.by_class) region["classes"][schema.fields[field].name] = by_class;
  });
}

void AddEpithelialIndex(const Schema& schema, const ObjectStatistics& statistics, Json& summary) {
  const std::optional<EpithelialGrades> grades = EpithelialGrades::Of(schema);
  if (!grades) return;
  const auto figures = [&](const EpithelialIndex& index) {
    Json json{{"epithelial_cells", index.Cells()}, {"epithelial_cells_by_grade", index.by_grade}};
    for (const auto& [name, figure] : FiguresOf(index, grades->is_of_membranes())) json[name] = Significant(figure);
    return json;
  };
  if (const EpithelialIndex& all = statistics.all.epithelial; grades->is_of_membranes() && std::isnan(all.Score())) {
    AddWarning(fmt::format("there is no {}, since it needs {} epithelial cells and the slide has {}", kMembraneScore,
                           EpithelialIndex::kFewestToScore, all.Cells()),
               summary);
  }
  summary["steps"]["epithelial_index"] = figures(statistics.all.epithelial);
  ForEachCountedRegion(statistics, summary, [&](Json& region, const ObjectStatistics::Counts& counts) {
    region.update(figures(counts.epithelial));
  });
}

}  // namespace slidemill
