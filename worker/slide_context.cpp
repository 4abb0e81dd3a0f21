#include "worker/slide_context.h"

#include "core/error.h"
#include "pipeline/table.h"
#include "store/layout_file.h"
#include "store/measured_import.h"
#include "store/slide_pass_records.h"
#include "survey/surveyor.h"

namespace slidemill {

SurveyedSlide::SurveyedSlide(const Pipeline& pipeline, StoredSurvey from_journal)
    : stored(std::move(from_journal)), plan(PlanFor(pipeline, survey)) {}

const SurveyedSlide& SlideContext::Surveyed() {
  const std::lock_guard lock(loading_);
  if (surveyed_) return *surveyed_;
  std::optional<StoredSurvey> stored = LoadSurvey(folder_);
  if (!stored) {
    throw SlideError("the survey in {} cannot be read; do all ranks share the output folder?",
                     folder_.Journal().string());
  }
  return surveyed_.emplace(pipeline_, std::move(*stored));
}

const SlideFiles& SlideContext::Files() {
  const Origin& origin = Surveyed().survey.origin;
  const std::lock_guard lock(loading_);
  if (opened_.files) return *opened_.files;
  if (FingerprintOf(Path(input_.file)) != origin.input) throw SlideError("the file has changed during the run");
  auto files = std::make_unique<SlideFiles>(import_.InputOfTiles(), memory_, pipeline_.composite);
  const std::optional<InputVersions> surveyed = InputVersions::Load(folder_.InputVersions());
  if (surveyed) files->versions.RequireAsSurveyed(*surveyed, input_);
  if (files->region_file && files->region_file->fingerprint != origin.regions) {
    throw SlideError("{} has changed during the run", input_.roi);
  }
  if (import_.HasObjects()) import_.GiveLabels(*Imported(), *files);
  opened_.files = std::move(files);
  return *opened_.files;
}

std::shared_ptr<const ObjectSource> SlideContext::Imported() {
  const std::lock_guard lock(loading_);
  if (!opened_.objects) opened_.objects = import_.OpenObjects(Surveyed().survey);
  return opened_.objects;
}

const SlideLayout& SlideContext::Layout() {
  const std::lock_guard lock(loading_);
  if (!layout_) layout_ = LoadLayout(folder_.LayoutInJournal());
  if (!layout_)
    throw SlideError("the journal lacks {}; run the same command again", folder_.LayoutInJournal().string());
  return *layout_;
}

const SlidePass& SlideContext::Pass() {
  const SurveyedSlide& slide = Surveyed();
  const std::lock_guard lock(loading_);
  if (pass_) return *pass_;
  SlidePass::Inputs inputs{.schema = slide.batches.schema(), .assigns_regions = import_.AssignsRegionsLate()};
  if (import_.ReportsObjects()) {
    inputs.schema = SchemaOfMeasuredImport(slide.plan, Imported()->schema());
    inputs.carried_fields = Imported()->schema().fields.size();
  }
  if (inputs.assigns_regions || !slide.plan.slide_steps.empty()) inputs.layout = &Layout();
  return pass_.emplace(slide.plan, std::move(inputs));
}

std::shared_ptr<const ObjectSource> SlideContext::ObjectsBeforePass(const Records& records) {
  const SurveyedSlide& slide = Surveyed();
  if (!import_.ReportsObjects()) return std::make_shared<JournalObjects>(records, slide.batches.schema());
  if (slide.plan.columns.empty()) return Imported();
  return std::make_shared<MeasuredImport>(Imported(), slide.plan, records, slide.batches.schema());
}

const Records& SlideContext::AllRecords() {
  const StoredSurvey& stored = Surveyed().stored;
  const std::lock_guard lock(loading_);
  if (!records_) records_.emplace(stored);
  return *records_;
}

std::shared_ptr<const ObjectSource> SlideContext::ReportedObjects(Band band) {
  const auto in_band = std::make_shared<JournalObjects>(AllRecords(), Surveyed().batches.schema(), band);
  std::shared_ptr<const ObjectSource> before = import_.ReportsObjects() ? ObjectsBeforePass(AllRecords()) : in_band;
  if (!Pass().HasWork()) return before;
  return std::make_shared<AfterSlidePass>(before, in_band->CountEarlier(), Pass(), AllRecords());
}

bool SlideContext::OnlyAddsColumns() {
  if (!import_.ContinuesEarlierRun() || !Surveyed().plan.columns.empty() || Pass().CanDropRows()) return false;
  return std::ranges::all_of(Pass().made(),
                             [this](size_t field) { return field >= Imported()->schema().fields.size(); });
}

void SlideContext::Adopt(SlideImport::Opened opened) {
  const std::lock_guard lock(loading_);
  if (!opened_.files) opened_.files = std::move(opened.files);
  if (!opened_.objects) opened_.objects = std::move(opened.objects);
}

void SlideContext::RequireUnchanged() {
  if (import_.OpensSlide()) InputVersions(import_.InputOfTiles()).RequireSameAs(Files().versions, input_);
}

}  // namespace slidemill
