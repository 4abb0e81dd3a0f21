#include "worker/set_context.h"

#include "core/error.h"
#include "core/url.h"
#include "input/fingerprint.h"
#include "input/overview.h"
#include "pipeline/survey/surveyor.h"
#include "pipeline/table.h"
#include "report/density_map.h"
#include "results/journal/epithelium_cells.h"
#include "results/journal/measured_import.h"
#include "results/journal/slide_pass_records.h"
#include "results/layout_file.h"
#include "results/written_files.h"
#include "worker/slide_context.h"

namespace slidemill {
namespace {

SlideLayout RequireLayout(const Path& path) {
  std::optional<SlideLayout> layout = LoadLayout(path);
  if (!layout) throw SlideError("the journal lacks {}; run the same command again", path.string());
  return std::move(*layout);
}

// Damage shows as the background here. The tiles have told of it.
SlidePictures PicturesOf(const Slide& slide, const SlideFolder& folder) {
  std::optional<Rgb> thumbnail = LoadThumbnail(folder);
  if (!thumbnail) {
    const int wanted = CeilDiv(slide.info().size().Longest(), kThumbnailSide);
    thumbnail = ShrinkToFit(ReadOverview(slide, wanted, 1, slide.info().background).pixels, kThumbnailSide);
  }
  return {std::move(*thumbnail), [&slide](const Rect& area) {
            Damage damage;
            return ReadReduced(slide, 0, 1, area, &damage);
          }};
}

// An earlier run's overview is still right if no object has gone. Otherwise the tissue is drawn from its mask.
SlidePictures PicturesWithoutSlide(const SlideFolder& earlier, const Survey& survey, bool has_same_objects) {
  if (has_same_objects && WrittenFiles(earlier).IsOurs(earlier.Overview())) {
    const std::unique_ptr<Slide> overview = OpenSlideFile(earlier.Overview());
    return {.thumbnail = ReadReduced(*overview, 0, 1, Rect::Of(overview->info().size()), nullptr), .is_overview = true};
  }
  return {DrawSilhouette(survey.tissue, survey.scale, kThumbnailSide)};
}

}  // namespace

SurveyedSlide::SurveyedSlide(const Pipeline& pipeline, StoredSurvey from_journal)
    : stored(std::move(from_journal)), plan(PlanFor(pipeline, survey)) {}

SetContext::SetContext(SlideContext& slide, SlideInput input, SlideFolder folder, const Pipeline& pipeline,
                       WorkerMemory memory)
    : import_(input, pipeline, memory),
      input_(std::move(input)),
      folder_(std::move(folder)),
      pipeline_(pipeline),
      memory_(memory),
      slide_(slide),
      loading_(slide.loading) {}

const SurveyedSlide& SetContext::Surveyed() {
  const std::lock_guard lock(loading_);
  if (surveyed_) return *surveyed_;
  std::optional<StoredSurvey> stored = LoadSurvey(folder_);
  if (!stored) {
    throw SlideError("the survey in {} cannot be read; do all ranks share the output folder?",
                     folder_.Journal().string());
  }
  return surveyed_.emplace(pipeline_, std::move(*stored));
}

const SlideFiles& SetContext::Files() {
  const Origin& origin = Surveyed().survey.origin;
  const std::lock_guard lock(loading_);
  if (opened_.files) return *opened_.files;
  if (!HasFingerprint(input_.file, origin.input)) throw SlideError("the file has changed during the run");
  auto files = std::make_unique<SlideFiles>(import_.InputOfTiles(), memory_, pipeline_.composite);
  const std::optional<InputVersions> surveyed = InputVersions::Load(folder_.InputVersions());
  if (surveyed) files->versions.RequireAsSurveyed(*surveyed, input_);
  if (files->region_file && files->region_file->fingerprint != origin.regions) {
    throw SlideError("{} has changed during the run", WithoutSecrets(input_.roi));
  }
  if (import_.HasObjects()) import_.GiveLabels(*Imported(), *files);
  opened_.files = std::move(files);
  return *opened_.files;
}

std::shared_ptr<const ObjectSource> SetContext::Imported() {
  const std::lock_guard lock(loading_);
  if (!opened_.objects) opened_.objects = import_.OpenObjects(Surveyed().survey);
  return opened_.objects;
}

const Blocks& SetContext::SlideBlocks() {
  const std::lock_guard lock(loading_);
  if (!blocks_) blocks_.emplace(Surveyed().plan, Files().SourceOfBlocks(Surveyed().plan, Surveyed().survey));
  return *blocks_;
}

const SlideLayout& SetContext::Layout() {
  const std::lock_guard lock(loading_);
  return layout_ ? *layout_ : layout_.emplace(ReadLayout());
}

SlideLayout SetContext::ReadLayout() {
  SlideLayout layout = RequireLayout(folder_.LayoutInJournal());
  if (pipeline_.IsGivenRegions())
    layout.drawings.push_back(
        RequireLayout(slide_.sets[pipeline_.set_of_regions.value_or(0)].folder_.MadeRegions()).drawings.at(0));
  return layout;
}

SlideLayout SetContext::LayoutAfterTiles(const Records& records) {
  SlideLayout layout = ReadLayout();
  if (Surveyed().survey.skip_damaged && !pipeline_.ReportsImport()) layout.damage = records.AddUpTotals().damage;
  if (Surveyed().plan.compartments != kNoStep) layout.epithelium = ReadEpithelium(records);
  return layout;
}

SlidePass SetContext::PassOver(const SlideLayout& layout) {
  SlidePass::Inputs inputs = InputsOfPass();
  inputs.layout = &layout;
  inputs.thumbnail = [this] { return slide_.sets[0].Pictures().thumbnail; };
  return {Surveyed().plan, std::move(inputs)};
}

const StudiedArea& SetContext::Studied() {
  const std::lock_guard lock(loading_);
  return studied_ ? *studied_ : studied_.emplace(Layout(), Surveyed().survey.scale.level0);
}

SlidePass::Inputs SetContext::InputsOfPass() {
  const SurveyedSlide& slide = Surveyed();
  SlidePass::Inputs inputs{.schema = slide.batches.schema(), .assigns_regions = import_.AssignsRegionsLate()};
  if (import_.ReportsObjects()) {
    inputs.schema = SchemaOfMeasuredImport(slide.plan, Imported()->schema());
    inputs.carried_fields = Imported()->schema().fields.size();
  }
  if (inputs.assigns_regions || !slide.plan.slide_steps.empty()) inputs.layout = &Layout();
  inputs.schema_of = [this](const SetLink& link) { return slide_.sets[link.set].PassUntil(link).schema(); };
  inputs.objects_of = [this](const SetLink& link, bool with_shapes) {
    return slide_.sets[link.set].ObjectsAt(link, with_shapes);
  };
  return inputs;
}

const SlidePass& SetContext::Pass() {
  const std::lock_guard lock(loading_);
  return pass_ ? *pass_ : pass_.emplace(Surveyed().plan, InputsOfPass());
}

SlidePass SetContext::PassUntil(const SetLink& link) {
  SlidePass::Inputs inputs = InputsOfPass();
  inputs.until = link;
  return {Surveyed().plan, std::move(inputs)};
}

// The set's earlier steps run again, so that no set's pass waits for another's.
Batch SetContext::ObjectsAt(const SetLink& link, bool with_shapes) {
  const SlidePass pass = PassUntil(link);
  const Records records(Surveyed().stored);
  const std::shared_ptr<const ObjectSource> before = ObjectsBeforePass(records);
  Selection selection{pass.reads().columns, with_shapes};
  selection.columns[Schema::kId] = true;
  for (size_t field = 0; field < selection.columns.size(); ++field) {
    if (before->schema().fields[field].type == Field::Type::kClass) selection.columns[field] = true;
  }
  Batch objects = before->ReadAll(selection);
  pass.RunAndKeep(objects);
  return objects;
}

std::shared_ptr<const ObjectSource> SetContext::ObjectsBeforePass(const Records& records) {
  const SurveyedSlide& slide = Surveyed();
  if (!import_.ReportsObjects()) return std::make_shared<JournalObjects>(records, slide.batches.schema());
  if (slide.plan.columns.empty()) return Imported();
  return std::make_shared<MeasuredImport>(Imported(), slide.plan, records, slide.batches.schema());
}

const Records& SetContext::AllRecords() {
  const StoredSurvey& stored = Surveyed().stored;
  const std::lock_guard lock(loading_);
  if (!records_) records_.emplace(stored);
  return *records_;
}

std::shared_ptr<const ObjectSource> SetContext::ReportedObjects(Band band) {
  const auto in_band = std::make_shared<JournalObjects>(AllRecords(), Surveyed().batches.schema(), band);
  std::shared_ptr<const ObjectSource> before = import_.ReportsObjects() ? ObjectsBeforePass(AllRecords()) : in_band;
  if (!Pass().HasWork()) return before;
  return std::make_shared<AfterSlidePass>(before, in_band->CountEarlier(), Pass(), AllRecords());
}

SlidePictures SetContext::Pictures() {
  if (import_.OpensSlide()) return PicturesOf(*Files().slide, folder_);
  return PicturesWithoutSlide({input_.earlier}, Surveyed().survey,
                              input_.earlier_set.empty() && !Pass().CanDropRows() && !import_.AssignsRegionsLate());
}

bool SetContext::OnlyAddsColumns() {
  if (!import_.ContinuesEarlierRun() || !Surveyed().plan.columns.empty() || Pass().CanDropRows()) return false;
  return std::ranges::all_of(Pass().made(),
                             [this](size_t field) { return field >= Imported()->schema().fields.size(); });
}

void SetContext::Adopt(SlideImport::Opened opened) {
  const std::lock_guard lock(loading_);
  if (!opened_.files) opened_.files = std::move(opened.files);
  if (!opened_.objects) opened_.objects = std::move(opened.objects);
}

void SetContext::RequireUnchanged() {
  if (import_.OpensSlide()) InputVersions(import_.InputOfTiles()).RequireSameAs(Files().versions, input_);
}

}  // namespace slidemill
