#include "worker/sum_up.h"

#include <ranges>

#include "report/pictures.h"
#include "results/journal/slide_pass_records.h"
#include "results/layout_file.h"
#include "results/summary/mask_area.h"
#include "results/summary/object_figures.h"
#include "results/summary/slide_figures.h"
#include "results/summary/summary_file.h"
#include "results/written_files.h"

namespace slidemill {
namespace {

// The fields whose figures the summary does not have yet. Positions have none.
std::vector<size_t> FieldsToTotal(const Schema& schema, const SlidePass& pass, bool takes_all) {
  std::vector<size_t> fields;
  for (size_t field = Schema::kY + 1; field < schema.fields.size(); ++field) {
    const std::string& name = schema.fields[field].name;
    const bool is_position = schema.fields[field].type == Field::Type::kWhole &&
                             (name == "source_id" || name == kAtEdgeField || name.find("box_") != std::string::npos);
    if (schema.fields[field].HasNames() || is_position) continue;
    if (takes_all || std::ranges::count(pass.made(), field) > 0) fields.push_back(field);
  }
  return fields;
}

// What the tiles have counted, and what the objects as they are reported add to that or put right.
struct SetTotals {
  explicit SetTotals(SetContext& context);

  Distributions distributions;
  Summary summary;
  SlideLayout layout;
  SlideFindings findings;
  std::vector<std::pair<std::string, std::vector<int64_t>>> cells_by_class;

 private:
  void AddObjects(SetContext& context);
};

SetTotals::SetTotals(SetContext& context) : distributions(context.AllRecords().AddUpDistributions()) {
  const SurveyedSlide& slide = context.Surveyed();
  Totals totals = context.AllRecords().AddUpTotals();
  summary = SummaryOfTiles(context.input(), slide.survey, slide.plan, totals, distributions);
  for (const ChannelDisplay& display : context.pipeline().composite)
    summary.composite[display.channel] = ToString(display);
  if (context.imports().ContinuesEarlierRun())
    summary = CarryOver(RequireSummary(FolderOfEarlierRun(context.input())), summary);
  if (context.pipeline().CanHaveRegions() && !context.pipeline().ReportsImport() && !totals.damage.empty()) {
    const std::vector<double> lost = context.Studied().AreasWithin(totals.damage);
    LeaveOutDamage(lost, slide.survey.scale, summary);
    if (slide.plan.area_mask != kNoStep)
      LeaveOutDamage(lost, slide.survey.scale, totals.counts.at(slide.plan.area_mask));
  }
  if (context.pipeline().CanHaveRegions()) layout = context.LayoutAfterTiles(context.AllRecords());
  if (context.imports().ChangesAreas()) ReplaceAreas(layout, slide.survey.scale, summary);
  if (slide.plan.objects != kNoStep) AddObjects(context);
  AddAreasOfCompartments(layout, slide.survey.scale, summary);
  if (const int step = slide.plan.area_mask; step != kNoStep) {
    totals.counts.resize(slide.plan.steps.size());
    AddMaskArea(slide.plan.steps[step].name, slide.survey.scale, totals.counts[step], summary);
  }
}

void SetTotals::AddObjects(SetContext& context) {
  const SurveyedSlide& slide = context.Surveyed();
  const SlideImport& imports = context.imports();
  const SlidePass& pass = context.Pass();
  const Schema& schema = pass.schema();
  summary.schema = schema;
  const bool is_revised = pass.HasWork() || imports.ReportsObjects();
  if (!is_revised && !schema.FindClass()) return;

  const bool has_new_rows = pass.CanDropRows() || (imports.ReportsObjects() && !imports.ContinuesEarlierRun());
  const bool has_new_columns = imports.ReportsObjects() && !slide.plan.columns.empty();
  const bool recounts = has_new_rows || imports.AssignsRegionsLate();
  std::vector<size_t> fields = FieldsToTotal(schema, pass, has_new_rows || has_new_columns);
  if (const std::optional<size_t> area = schema.Find("area_um2"); area && recounts) fields.push_back(*area);
  ObjectStatistics statistics(*context.ReportedObjects(), slide.survey, fields, is_revised);
  if (recounts) CountObjects(schema, statistics, summary);
  if (is_revised) {
    AddColumns(schema, statistics, summary);
    distributions = std::move(statistics.distributions);
  }
  if (pass.HasWork()) findings = ReadFindings(context.AllRecords());
  AddFindings(schema, findings, summary);
  AddClassesOfRegions(schema, statistics, summary);
  AddEpithelialIndex(schema, statistics, summary);
  if (const std::optional<size_t> shown = schema.FindClass()) {
    for (const ObjectClass& one : schema.fields[*shown].classes)
      cells_by_class.emplace_back(one.name, std::move(statistics.cells_by_class[cells_by_class.size()]));
  }
}

}  // namespace

void SumUpSlide(SlideContext& slide, const std::function<void()>& before_writing) {
  const SlideFolder& folder = slide.folder;
  SetContext& context = slide.sets[0];
  const Survey& survey = context.Surveyed().survey;
  const SlideImport& imports = context.imports();
  SetTotals totals(context);
  for (SetContext& set : slide.sets | std::views::drop(1)) {
    SetTotals of_set(set);
    AddSet(set.pipeline().NameOfObjects(), std::move(of_set.summary), totals.summary);
    totals.cells_by_class.emplace_back(set.pipeline().NameOfObjects(), std::move(of_set.distributions.by_cell));
  }

  SlidePictures pictures = context.Pictures();
  std::optional<RegionMap> regions;
  if (imports.OpensSlide() && context.Files().regions && !imports.AssignsRegionsLate()) {
    pictures.regions = &*context.Files().regions;
  } else if ((imports.AssignsRegionsLate() || imports.ContinuesEarlierRun()) && !context.Layout().drawings.empty()) {
    pictures.regions = &regions.emplace(context.Layout().drawings.back().regions, survey.scale.level0);
    pictures.regions_confine = context.Layout().drawings.back().confines;
  }
  pictures.cells_by_class = std::move(totals.cells_by_class);
  pictures.files_of_steps = std::move(totals.findings.files);

  before_writing();
  PublishPictures(std::move(pictures), survey, totals.distributions, folder);
  if (context.pipeline().CanHaveRegions()) PublishWithNote(folder.Layout(), EncodeLayout(totals.layout), folder);
  DraftSummary(std::move(totals.summary), folder);
}

}  // namespace slidemill
