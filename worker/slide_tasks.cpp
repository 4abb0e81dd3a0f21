#include "worker/slide_tasks.h"

#include "core/error.h"
#include "export/export.h"
#include "export/image.h"
#include "export/reuse.h"
#include "slide/composite.h"
#include "store/layout_file.h"
#include "store/slide_pass_records.h"
#include "store/summary.h"
#include "store/text_parts.h"
#include "store/tile_record.h"
#include "survey/surveyor.h"
#include "worker/earlier_run.h"
#include "worker/finish.h"

namespace slidemill {
namespace {

// Beyond those that tasks are using.
constexpr size_t kSlidesKeptOpen = 3;

int CountCoresOn(const Rect& area, const std::vector<int>& tiles, const Survey& survey) {
  const Grid grid = survey.Tiling();
  const Rect cells = grid.CellsUnder(area.Intersection(Rect::Of(grid.image)));
  int count = 0;
  for (int row = cells.y0; row < cells.y1; ++row) {
    for (int tile = row * grid.columns() + cells.x0; tile < row * grid.columns() + cells.x1; ++tile) {
      if (std::ranges::binary_search(tiles, tile) && !survey.CoreOf(tile).Intersection(area).empty()) ++count;
    }
  }
  return count;
}

// Unlike a failure, it leaves the folder as it is.
SlideRow Refusal(std::string reason) { return {.status = Status::kFailed, .message = std::move(reason)}; }

}  // namespace

SlideTasks::SlideTasks(Job job)
    : job_(std::move(job)),
      pipeline_(LoadPipeline(job_.pipeline)),
      has_jobs_pipeline_(FingerprintOf(pipeline_) == job_.fingerprint),
      passes_(PassesOf(pipeline_)),
      formats_(FormatsNamed(job_.outputs)) {}

// A worker that was given up for lost may run this late, so it removes nothing that the job itself can have made.
Outcome::Result SlideTasks::Begin(const Task& task) {
  const SlideInput& input = task.slide;
  const SlideFolder folder = FolderOf(input);
  CheckClaim();
  if (folder.IsBlocked()) {
    return Refusal(fmt::format("a file named {} stands where the slide's folder should; give the slide another id",
                               folder.path.string()));
  }
  BringBackEarlier(folder);
  const SlideImport imports(input, pipeline_, memory_);
  const SlideInput of_tiles = imports.InputOfTiles();
  const InputVersions versions(of_tiles);
  Origin origin = imports.FindOrigin();
  origin.pipeline = job_.fingerprint;
  origin.jpeg_quality = job_.jpeg_quality;

  using enum EarlierRun::Fate;
  EarlierRun earlier(folder, input, origin, versions, job_, memory_.limit);
  if (earlier.fate == kFinished) {
    RemoveWorkFiles(folder);
    return earlier.summary->row;
  }
  if (earlier.fate == kRefused) {
    // The remedy that the refusal names would not help a file that ends early.
    if (imports.OpensSlide())
      CheckIsWhole(OpenAsPicture(input.file, input.series, input.planes)->info(), job_.skip_damaged);
    return Refusal(earlier.refusal);
  }

  std::optional<StoredSurvey>& stored = earlier.stored;
  SlideImport::Opened opened;
  if (earlier.fate != kResumed) {
    CheckPipeline();
    SlideLayout layout;
    Survey survey = imports.TakeSurvey(
        {.origin = origin, .outputs = job_.outputs, .skip_damaged = job_.skip_damaged, .tile_size = job_.tile_size},
        opened, layout);
    InputVersions(of_tiles).RequireSameAs(versions, input);
    CheckClaim();
    if (earlier.fate == kDiscarded) {
      earlier.files.DiscardAll();
    } else if (stored) {
      earlier.files.DiscardUnfinished();
    }
    MakeFolder(folder.Journal());
    if (pipeline_.objects != kNoStep)
      PublishFile(folder.LayoutInJournal(), EncodeLayout(layout), DraftFile::Safety::kAtomic);
    stored = StoreSurvey(std::move(survey), folder);
  }
  earlier.files.CarryOver();
  versions.Store(folder.InputVersions());
  if (earlier.summary && !earlier.summary->row.HasResults()) Remove(folder.Summary());
  RemoveTextParts(folder);

  ContextOf(input)->Adopt(std::move(opened));
  return ListTasks(*stored, imports, task.slots);
}

Planned SlideTasks::ListTasks(const StoredSurvey& stored, const SlideImport& imports, int slots) const {
  const std::map<int, RecordPlace> recorded = stored.journal.Index(Journal::Check::kEverything);
  const auto has_tile = [&](int tile) { return recorded.contains(tile); };
  Planned planned;
  for (const Pass pass : passes_) {
    std::vector<int>& tasks = planned.tasks.emplace_back();
    if (pass == Pass::kTiles) {
      tasks = stored.survey.TilesWithTissue();
      planned.resumed_tiles = static_cast<int>(std::erase_if(tasks, has_tile));
    } else if (pass == Pass::kSlide && (!pipeline_.slide_steps.empty() || imports.AssignsRegionsLate())) {
      tasks = {0};
    } else if (pass == Pass::kFormat && !imports.ReportsObjects()) {
      tasks = ListFormatTasks(stored.survey, slots);
    } else if (pass == Pass::kAssemble) {
      for (int format = 0; format < std::ssize(formats_); ++format) tasks.push_back(format);
    }
  }
  return planned;
}

// The text of a band is written twice, which pays only if the files would otherwise leave half of the slots idle.
std::vector<int> SlideTasks::ListFormatTasks(const Survey& survey, int slots) const {
  const int bands = static_cast<int>(BandsOf(survey).size());
  if (bands < 2 || slots < 2 * std::ssize(formats_)) return {};
  std::vector<int> tasks;
  for (int format = 0; format < std::ssize(formats_); ++format) {
    if (!formats_[format]->text) continue;
    for (int band = 0; band < bands; ++band) tasks.push_back(format * kMostBands + band);
  }
  return tasks;
}

TileWork SlideTasks::PrepareTile(const Task& task) {
  CheckPipeline();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const SurveyedSlide& slide = context->Surveyed();
  context->Pass();  // A step that cannot work on this slide fails it before its tiles do any work.
  context->Files().model_answers.KeepIn(context->folder().ModelAnswers(), slide.stored.journal.stamp());
  const auto totals = std::make_shared<Totals>(Totals{.counts = std::vector<StepCounts>(slide.plan.steps.size())});
  const Frame frame =
      context->Files().FrameAround(slide.survey.CoreOf(task.index), slide.plan, slide.survey, &totals->damage);

  const auto count_readers = [context, &slide](const Rect& area) {
    return CountCoresOn(area.Grown(slide.plan.halo), slide.tiles, slide.survey);
  };
  const Seams::Source source{context->Files().PixelsFor(slide.survey), task.slide.id, frame.scale.factor,
                             count_readers};
  const auto read = [=, this, &slide] {
    if (!slide.plan.reads_colors) return Rgb();
    return seams_.Read(source, frame.window, slide.survey.skip_damaged ? &totals->damage : nullptr);
  };
  const auto record = [=, this, &slide, tile = task.index](const std::vector<Value>& values) {
    TileRecord made = MakeRecord(tile, slide.plan, slide.survey, slide.batches, frame, values, *totals);
    if (slide.survey.WritesImage()) AddImageToRecord(values[slide.plan.image], frame, job_.jpeg_quality, made);
    context->RequireUnchanged();
    CheckClaim();
    slide.stored.journal.Append(made);
  };
  return {.plan = {context, &slide.plan}, .frame = frame, .read = read, .record = record, .counts = &totals->counts};
}

Outcome::Result SlideTasks::RunSlidePass(const Task& task) {
  CheckPipeline();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const SurveyedSlide& slide = context->Surveyed();
  const Records records(slide.stored);
  RecordSlidePass(context->Pass(), *context->ObjectsBeforePass(records), [&](const TileRecord& record) {
    CheckClaim();
    slide.stored.journal.Append(record);
  });
  return Completed{};
}

Outcome::Result SlideTasks::FormatText(const Task& task) {
  CheckClaim();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const Band band = BandsOf(context->Surveyed().survey).at(task.index % kMostBands);
  FormatBand(
      *formats_.at(task.index / kMostBands), [&](Band wanted) { return context->ReportedObjects(wanted); }, band,
      context->folder());
  return Completed{};
}

Outcome::Result SlideTasks::Assemble(const Task& task) {
  CheckClaim();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const SurveyedSlide& slide = context->Surveyed();
  const Format& format = *formats_.at(task.index);
  DraftFile file(context->folder().path / format.file_name);
  const bool is_reused = format.is_of_objects && context->OnlyAddsColumns() &&
                         WriteFromEarlierFile(format, *context->ReportedObjects(), {task.slide.earlier}, file);
  if (!is_reused && format.text) {
    JoinBands(
        format, [&](Band band) { return context->ReportedObjects(band); }, BandsOf(slide.survey), context->folder(),
        file);
  } else if (!is_reused) {
    const std::shared_ptr<const ObjectSource> objects = context->ReportedObjects();
    ExportSource source{.objects = objects.get(), .records = &context->AllRecords()};
    const bool is_in_color = !format.is_of_objects && slide.plan.steps[slide.plan.image].type.kind == Kind::kRgb;
    if (is_in_color) source.color_profile = context->Files().slide->info().color_profile;
    WriteDataFile(format, source, file);
  }
  PublishWithNote(file, context->folder(), DraftFile::Safety::kDurable);
  return Completed{};
}

// A failed slide keeps its journal, since the cause may pass, unless its tiles are from a file that is no more.
SlideRow SlideTasks::FinishFailed(const SlideInput& input, const std::string& failure) {
  const SlideFolder folder = FolderOf(input);
  Forget(input.id);
  const std::optional<InputVersions> surveyed = InputVersions::Load(folder.InputVersions());
  if (surveyed && InputVersions(SlideImport(input, pipeline_, memory_).InputOfTiles()).HasChangedSince(*surveyed))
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
  SlideRow row = FinishSlide(*context, [this] { CheckClaim(); });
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
      std::ranges::find_if(recent_, [&](const auto& context) { return context->input().id == input.id; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.push_front(std::make_shared<SlideContext>(input, FolderOf(input), pipeline_, memory_));
    if (recent_.size() > kSlidesKeptOpen) recent_.pop_back();
  }
  return recent_.front();
}

void SlideTasks::Forget(const std::string& id) {
  const std::lock_guard lock(mutex_);
  recent_.remove_if([&](const auto& context) { return context->input().id == id; });
}

}  // namespace slidemill
