#include "worker/slide_tasks.h"

#include <numeric>

#include "core/error.h"
#include "input/channels/composite.h"
#include "pipeline/shared_steps.h"
#include "pipeline/survey/slide_memory.h"
#include "pipeline/survey/surveyor.h"
#include "results/journal/made_regions.h"
#include "results/journal/slide_pass_records.h"
#include "results/journal/text_parts.h"
#include "results/journal/tile_record.h"
#include "results/json.h"
#include "results/layout_file.h"
#include "results/summary/summary_file.h"
#include "results/writers/export.h"
#include "results/writers/reuse.h"
#include "worker/earlier_run.h"
#include "worker/sum_up.h"
#include "worker/tile_order.h"

namespace slidemill {
namespace {

// Whether two sets, or two values of a sweep, see the same pixels, and the same tissue, in that tile.
bool HaveSameTile(const Survey& a, const Survey& b, int tile) {
  Origin but_for_pipeline = a.origin;
  but_for_pipeline.pipeline = b.origin.pipeline;
  const auto has_tile = [tile](const Survey& survey) { return !survey.cores || survey.cores->contains(tile); };
  return but_for_pipeline == b.origin && a.scale.factor == b.scale.factor && a.tile_size == b.tile_size &&
         has_tile(b) && a.CoreOf(tile) == b.CoreOf(tile) && a.canvas.has_value() == b.canvas.has_value() &&
         ToJson(a.tissue) == ToJson(b.tissue);
}

// Whether a set takes that tile along with another set, with which it has more in common than the slide.
bool GoesAlong(const SurveyedSlide& leader, const SurveyedSlide& set, int tile) {
  return std::ranges::count(FindSharedSteps(leader.plan, set.plan), true) > 1 &&
         std::ranges::binary_search(set.tiles, tile) && HaveSameTile(leader.survey, set.survey, tile);
}

// The values of a sweep share the scheduler's costs, step for step.
bool HaveAsManySteps(const Plan& a, const Plan& b) { return a.steps.size() == b.steps.size(); }

std::vector<int> Indices(size_t count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// Unlike a failure, it leaves the folder as it is.
SlideRow Refusal(std::string reason) { return {.status = Status::kFailed, .message = std::move(reason)}; }

}  // namespace

SlideTasks::SlideTasks(Job job)
    : job_(std::move(job)),
      pipeline_(LoadPipeline(job_.pipeline)),
      plans_(NominalPlans(pipeline_)),
      has_jobs_pipeline_(FingerprintOf(pipeline_) == job_.fingerprint),
      passes_(PassesOf(pipeline_)) {
  for (int set = 0; set < std::ssize(pipeline_.sets); ++set) {
    const SlideFolder folder{.set = pipeline_.sets[set].NameInFiles()};
    for (const Format* format : FormatsNamed(job_.outputs)) {
      const int source = format->is_of_objects ? pipeline_.sets[set].objects : pipeline_.sets[set].image;
      if (source != kNoStep) files_.push_back({set, format, folder.NameOfData(format->file_name)});
    }
  }
  for (const Job& variant : job_.variants) variants_.emplace_back(variant);
}

std::vector<std::shared_ptr<UserModel>> SlideTasks::UsersModels() const {
  std::vector<std::shared_ptr<UserModel>> models = pipeline_.whole.UsersModels();
  for (const SlideTasks& variant : variants_) std::ranges::copy(variant.UsersModels(), std::back_inserter(models));
  return models;
}

// A variant that fails here does so again in its own job, which tells of it.
Outcome::Result SlideTasks::Begin(const Task& task) {
  KnownTissue known;
  Outcome::Result result = BeginOwn(task, known);
  if (!std::holds_alternative<Planned>(result)) return result;
  for (SlideTasks& variant : variants_) {
    try {
      variant.BeginOwn(task, known);
    } catch (const SlideError&) {
      continue;
    } catch (const UsageError&) {
      continue;
    }
  }
  return result;
}

StoredSurvey SlideTasks::TakeSurvey(SetContext& set, const Origin& origin, KnownTissue& known,
                                    const std::function<void()>& before_storing, SlideImport::Opened& opened) const {
  CheckPipeline();
  Survey wanted{
      .origin = origin, .outputs = job_.outputs, .skip_damaged = job_.skip_damaged, .tile_size = job_.tile_size};
  if (set.pipeline().image == kNoStep)
    std::erase_if(wanted.outputs, [](const std::string& word) { return !FormatNamed(word).is_of_objects; });
  SlideLayout layout;
  Survey survey = set.imports().TakeSurvey(std::move(wanted), known, opened, layout);
  CheckClaim();
  before_storing();
  MakeFolder(set.folder().Journal());
  if (set.pipeline().CanHaveRegions())
    PublishFile(set.folder().LayoutInJournal(), EncodeLayout(layout), DraftFile::Safety::kAtomic);
  return StoreSurvey(std::move(survey), set.folder());
}

// A worker that was given up for lost may run this late, so it removes nothing that the job itself can have made.
Outcome::Result SlideTasks::BeginOwn(const Task& task, KnownTissue& known) {
  const SlideInput& input = task.slide;
  const SlideFolder folder = FolderOf(input);
  CheckClaim();
  if (!input.exclusion.empty()) return SlideRow{.status = Status::kExcluded, .message = input.exclusion};
  if (folder.IsBlocked()) {
    return Refusal(fmt::format("a file named {} stands where the slide's folder should; give the slide another id",
                               folder.path.string()));
  }
  BringBackEarlier(folder);
  const std::shared_ptr<SlideContext> context = ContextOf(input);
  const SlideImport& imports = context->sets[0].imports();
  const SlideInput of_tiles = imports.InputOfTiles();
  const InputVersions versions(of_tiles);
  Origin origin = imports.FindOrigin();
  origin.pipeline = job_.fingerprint;
  origin.jpeg_quality = job_.jpeg_quality;

  using enum EarlierRun::Decision;
  std::vector<std::string> names;
  for (const DataFile& file : files_) names.push_back(file.name);
  EarlierRun earlier(folder, input, origin, versions, job_, names);
  if (earlier.decision == kFinished) {
    RemoveWorkFiles(folder);
    return earlier.summary->row;
  }
  if (earlier.decision == kRefused) {
    // The remedy that the refusal names would not help a file that ends early.
    if (imports.OpensSlide())
      CheckIsWhole(OpenAsPicture(input.file, input.series, input.planes)->info(), job_.skip_damaged);
    return Refusal(earlier.refusal);
  }

  const auto make_room = [&] {
    InputVersions(of_tiles).RequireSameAs(versions, input);
    if (earlier.decision == kDiscarded) {
      earlier.files.DiscardAll();
    } else if (earlier.stored) {
      earlier.files.DiscardUnfinished();
    }
  };
  std::vector<StoredSurvey> surveys;
  SlideImport::Opened opened;
  surveys.push_back(earlier.stored && earlier.decision == kResumed
                        ? std::move(*earlier.stored)
                        : TakeSurvey(context->sets[0], origin, known, make_room, opened));
  earlier.files.CarryOver();
  versions.Store(folder.InputVersions());
  if (earlier.summary && !earlier.summary->row.HasResults()) Remove(folder.Summary());
  RemoveTextParts(folder);
  context->sets[0].Adopt(std::move(opened));

  for (int index = 1; index < std::ssize(pipeline_.sets); ++index) {
    SetContext& set = context->sets[index];
    std::optional<StoredSurvey> stored = LoadSurvey(set.folder());
    const bool is_resumed = earlier.decision == kResumed && stored && stored->survey.origin == origin;
    SlideImport::Opened of_set;
    surveys.push_back(is_resumed ? std::move(*stored)
                                 : TakeSurvey(
                                       set, origin, known, [] {}, of_set));
    set.Adopt(std::move(of_set));
  }
  return ListTasks(surveys, *context, task.slots);
}

Planned SlideTasks::ListTasks(const std::vector<StoredSurvey>& surveys, SlideContext& context, int slots) const {
  Planned planned;
  std::vector<int> leading_tiles;
  for (const auto [pass, set] : passes_) {
    if (pass != Pass::kTiles) {
      const std::vector<int> tasks = ListOtherTasks(pass, surveys[0].survey, context, slots);
      planned.tasks.push_back({tasks, static_cast<int>(tasks.size())});
      continue;
    }
    const std::map<int, RecordPlace> recorded = surveys[set].journal.Index(Journal::Check::kEverything);
    std::vector<int> tiles = surveys[set].survey.TilesWithTissue();
    planned.resumed_tiles += static_cast<int>(std::erase_if(tiles, [&](int tile) { return recorded.contains(tile); }));
    if (set == LeadingSet()) {
      leading_tiles = tiles;
    } else {
      const SurveyedSlide& leader = context.sets[LeadingSet()].Surveyed();
      const SurveyedSlide& own = context.sets[set].Surveyed();
      std::erase_if(tiles, [&](int tile) {
        return std::ranges::binary_search(leading_tiles, tile) && GoesAlong(leader, own, tile);
      });
    }
    planned.tasks.push_back(OrderTiles(std::move(tiles), surveys[set].survey, slots));
  }
  return planned;
}

std::vector<int> SlideTasks::ListOtherTasks(Pass pass, const Survey& survey, SlideContext& context, int slots) const {
  if (pass == Pass::kJoin) return {0};
  if (pass == Pass::kFormat && context.sets[0].HasBands()) return ListFormatTasks(survey, slots);
  if (pass == Pass::kAssemble) return Indices(files_.size() + 1);
  if (pass != Pass::kSlide) return {};
  std::vector<int> sets = Indices(pipeline_.sets.size());
  std::erase_if(sets, [&](int set) { return !context.sets[set].HasSlidePass(); });
  return sets;
}

// The text of a band is written twice, which pays only if the files would otherwise leave half of the slots idle.
std::vector<int> SlideTasks::ListFormatTasks(const Survey& survey, int slots) const {
  const int bands = static_cast<int>(BandsOf(survey).size());
  if (bands < 2 || slots < 2 * std::ssize(files_)) return {};
  std::vector<int> tasks;
  for (int file = 0; file < std::ssize(files_); ++file) {
    if (!files_[file].format->text || files_[file].set > 0) continue;
    for (int band = 0; band < bands; ++band) tasks.push_back(file * kMostBands + band);
  }
  return tasks;
}

// A set's steps, and its record, follow those of the sets before it in the scheduler's costs.
TileTarget SlideTasks::TargetOf(const std::shared_ptr<SlideContext>& slide, int set) const {
  int first_cost = 0;
  for (const Plan& plan : std::span(plans_).first(set)) first_cost += static_cast<int>(plan.steps.size()) + 1;
  return {{slide, &slide->sets[set]}, &job_, first_cost};
}

// There is none if this value's slide is finished, was refused, or has other tiles than the leader's.
std::optional<TileTarget> SlideTasks::TargetBeside(SetContext& leader, int tile) try {
  const std::shared_ptr<SlideContext> context = ContextOf(leader.slide().sets[0].input());
  if (!has_jobs_pipeline_) return std::nullopt;
  SetContext& set = context->sets[leader.pipeline().set];
  const Survey& survey = set.Surveyed().survey;
  if (survey.origin.pipeline != job_.fingerprint || !HaveSameTile(leader.Surveyed().survey, survey, tile))
    return std::nullopt;
  set.Files();
  return TargetOf(context, leader.pipeline().set);
} catch (const SlideError&) {
  return std::nullopt;
}

TileWork SlideTasks::PrepareTile(const Task& task) {
  CheckPipeline();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  SetContext& set = context->sets[PassOf(task).set];
  // A step that cannot work on this slide fails it before its tiles do any work.
  if (!set.pipeline().MakesRegions()) set.Pass();
  std::vector<TileTarget> targets;
  const auto add = [&](SetContext& one) {
    targets.push_back(TargetOf(context, one.pipeline().set));
    for (SlideTasks& variant : variants_) {
      if (!std::ranges::equal(variant.plans_, plans_, HaveAsManySteps)) continue;
      if (std::optional<TileTarget> target = variant.TargetBeside(one, task.index))
        targets.push_back(std::move(*target));
    }
  };
  add(set);
  for (int index = 0; index < std::ssize(pipeline_.sets) && PassOf(task).set == LeadingSet(); ++index) {
    SetContext& other = context->sets[index];
    if (&other != &set && GoesAlong(set.Surveyed(), other.Surveyed(), task.index)) add(other);
  }
  return PlanTile(task.index, std::move(targets), seams_);
}

void SlideTasks::Append(const TileRecord& record, SetContext& set) const {
  CheckClaim();
  set.Surveyed().stored.journal.Append(record);
}

Outcome::Result SlideTasks::JoinObjects(const Task& task) {
  CheckPipeline();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  SetContext& set = context->sets[PassOf(task).set];
  const SurveyedSlide& slide = set.Surveyed();
  if (slide.plan.joins) {
    const std::optional<RegionMap>& regions = set.Files().regions;
    RecordJoinedObjects(Records(slide.stored), slide.plan, slide.batches, regions ? &*regions : nullptr, memory_.limit,
                        [&](const TileRecord& record) { Append(record, set); });
  }
  if (!set.pipeline().MakesRegions()) return Completed{};
  const Records records(slide.stored);
  const SlideLayout made{.drawings = {{RegionsOfObjects(*set.ObjectsBeforePass(records)), false}}};
  CheckClaim();
  PublishFile(set.folder().MadeRegions(), EncodeLayout(made), DraftFile::Safety::kAtomic);
  return Completed{};
}

Outcome::Result SlideTasks::RunSlidePass(const Task& task) {
  CheckPipeline();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  SetContext& set = context->sets[task.index];
  const Records records(set.Surveyed().stored);
  const SlideLayout layout = set.LayoutAfterTiles(records);
  RecordSlidePass(set.PassOver(layout), *set.ObjectsBeforePass(records),
                  [&](const TileRecord& record) { Append(record, set); });
  return Completed{};
}

Outcome::Result SlideTasks::FormatText(const Task& task) {
  CheckClaim();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const Band band = BandsOf(context->sets[0].Surveyed().survey).at(task.index % kMostBands);
  FormatBand(
      *files_.at(task.index / kMostBands).format, [&](Band wanted) { return context->sets[0].ReportedObjects(wanted); },
      band, context->folder);
  return Completed{};
}

Outcome::Result SlideTasks::Assemble(const Task& task) {
  CheckClaim();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const DataFile& wanted = files_.at(task.index);
  SetContext& set = context->sets[wanted.set];
  const SurveyedSlide& slide = set.Surveyed();
  const Format& format = *wanted.format;
  DraftFile file(context->folder.path / wanted.name);
  const bool is_reused = format.is_of_objects && set.OnlyAddsColumns() &&
                         WriteFromEarlierFile(format, *set.ReportedObjects(), FolderOfEarlierRun(task.slide), file);
  if (!is_reused && format.text) {
    JoinBands(
        format, [&](Band band) { return set.ReportedObjects(band); }, BandsOf(slide.survey), set.folder(), file);
  } else if (!is_reused) {
    const std::shared_ptr<const ObjectSource> objects = set.ReportedObjects();
    ExportSource source{.objects = objects.get(), .records = &set.AllRecords()};
    const bool is_in_color = !format.is_of_objects && slide.plan.steps[slide.plan.image].type.kind == Kind::kRgb;
    if (is_in_color) source.color_profile = set.Files().slide->info().color_profile;
    WriteDataFile(format, source, file);
  }
  PublishWithNote(file, context->folder, DraftFile::Safety::kDurable);
  return Completed{};
}

Outcome::Result SlideTasks::SumUp(const Task& task) {
  CheckClaim();
  SumUpSlide(*ContextOf(task.slide), [this] { CheckClaim(); });
  return Completed{};
}

// A failed slide keeps its journal, since the cause may pass, unless its tiles are from a file that is no more.
SlideRow SlideTasks::FinishFailed(const SlideInput& input, const std::string& failure) {
  const SlideFolder folder = FolderOf(input);
  Forget(input.id);
  const std::optional<InputVersions> surveyed = InputVersions::Load(folder.InputVersions());
  if (surveyed &&
      InputVersions(SlideImport(input, pipeline_.sets[0], memory_).InputOfTiles()).HasChangedSince(*surveyed))
    WrittenFiles(folder).DiscardUnfinished();
  return PublishFailure(input, failure, folder);
}

Outcome::Result SlideTasks::Finish(const Task& task) {
  CheckClaim();
  if (!task.failure.empty()) return FinishFailed(task.slide, task.failure);
  const SlideFolder folder = FolderOf(task.slide);
  if (!LoadSurvey(folder)) {  // A worker that was lost has got this far.
    if (const auto summary = LoadSummary(folder)) return summary->row;
  }
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  Forget(task.slide.id);
  context->sets[0].RequireUnchanged();
  SlideRow row = PublishDraftedSummary(folder);
  RemoveWorkFiles(folder);
  return row;
}

void SlideTasks::CheckPipeline() const {
  if (has_jobs_pipeline_) return;
  throw SlideError(
      "the ranks do not run the same pipeline: a file that it names, such as a model, or the program itself differs "
      "between them");
}

std::shared_ptr<SlideContext> SlideTasks::ContextOf(const SlideInput& input) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(recent_, [&](const auto& context) { return context->sets[0].input().id == input.id; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.push_front(std::make_shared<SlideContext>(input, FolderOf(input), pipeline_, memory_));
    if (std::ssize(recent_) > kSlidesKeptOpen) recent_.pop_back();
  }
  return recent_.front();
}

void SlideTasks::Forget(const std::string& id) {
  const std::lock_guard lock(mutex_);
  recent_.remove_if([&](const auto& context) { return context->sets[0].input().id == id; });
}

}  // namespace slidemill
