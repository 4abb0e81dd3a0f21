#include "worker/slide_tasks.h"

#include "core/error.h"
#include "export/export.h"
#include "export/image.h"
#include "report/drawing.h"
#include "report/pictures.h"
#include "slide/overview.h"
#include "store/summary.h"
#include "store/text_parts.h"
#include "store/tile_record.h"
#include "survey/surveyor.h"
#include "worker/earlier_run.h"

namespace slidemill {
namespace {

// Beyond those that tasks are using.
constexpr size_t kSlidesKeptOpen = 3;

// Damage shows as the background here. The tiles have told of it.
PictureSource PicturesOf(const Slide& slide, const SlideFolder& folder) {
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

Totals AddUpAllPasses(const Records& records, const SurveyedSlide& slide) {
  Totals totals = records.AddUpTotals();
  totals.columns.resize(slide.plan.columns.size());
  if (slide.slide_pass.columns().empty()) return totals;
  std::ranges::copy(records.AddUpTotalsOfSlidePass().columns, std::back_inserter(totals.columns));
  totals.columns.resize(slide.plan.columns.size() + slide.slide_pass.columns().size());
  return totals;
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
  const InputVersions versions(input);
  Origin origin = OriginOf(input);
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
    CheckIsWhole(OpenSlideFile(input.file, input.series)->info(), job_.skip_damaged);
    return Refusal(earlier.refusal);
  }

  std::optional<StoredSurvey>& stored = earlier.stored;
  std::unique_ptr<SlideFiles> files;
  if (earlier.fate != kResumed) {
    CheckPipeline();
    files = std::make_unique<SlideFiles>(input, memory_);
    Survey survey = TakeSurvey(
        *files, pipeline_,
        {.origin = origin, .outputs = job_.outputs, .skip_damaged = job_.skip_damaged, .tile_size = job_.tile_size});
    InputVersions(input).RequireSameAs(versions, input);
    CheckClaim();
    if (earlier.fate == kDiscarded) {
      earlier.files.DiscardAll();
    } else if (stored) {
      earlier.files.DiscardUnfinished();
    }
    stored = StoreSurvey(std::move(survey), folder);
  }
  earlier.files.CarryOver();
  versions.Store(folder.InputVersions());
  if (earlier.summary && !earlier.summary->row.HasResults()) Remove(folder.Summary());
  RemoveTextParts(folder);

  ContextOf(input)->Adopt(std::move(files));
  return ListTasks(*stored, task.slots);
}

Planned SlideTasks::ListTasks(const StoredSurvey& stored, int slots) const {
  const std::map<int, RecordPlace> recorded = stored.journal.Index(Journal::Check::kEverything);
  const auto has_tile = [&](int tile) { return recorded.contains(tile); };
  const auto has_slide_pass = [&](int row) { return recorded.contains(RecordOfSlidePass(row)); };
  Planned planned;
  for (const Pass pass : passes_) {
    std::vector<int>& tasks = planned.tasks.emplace_back();
    if (pass == Pass::kTiles) {
      tasks = stored.survey.TilesWithTissue();
      planned.resumed_tiles = static_cast<int>(std::erase_if(tasks, has_tile));
    } else if (pass == Pass::kSlide && !std::ranges::all_of(stored.survey.RowsWithTissue(), has_slide_pass)) {
      tasks = {0};
    } else if (pass == Pass::kFormat) {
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
  const Frame frame = context->Files().FrameAround(slide.survey.CoreOf(task.index), slide.plan, slide.survey);
  const auto totals = std::make_shared<Totals>(Totals{.counts = std::vector<StepCounts>(slide.plan.steps.size())});

  const auto count_readers = [context, &slide](const Rect& area) {
    return CountCoresOn(area.Grown(slide.plan.halo), slide.tiles, slide.survey);
  };
  const Seams::Source source{context->Files().PixelsFor(slide.survey), task.slide.id, frame.scale.factor,
                             count_readers};
  const auto read = [=, this, &slide] {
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
  for (const TileRecord& record : RecordSlidePass(slide.slide_pass, Records(slide.stored), slide.batches.schema())) {
    CheckClaim();
    slide.stored.journal.Append(record);
  }
  return Completed{};
}

Outcome::Result SlideTasks::FormatText(const Task& task) {
  CheckClaim();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const Band band = BandsOf(context->Surveyed().survey).at(task.index % kMostBands);
  FormatBand(*formats_.at(task.index / kMostBands), context->AllObjects(), band, context->folder());
  return Completed{};
}

Outcome::Result SlideTasks::Assemble(const Task& task) {
  CheckClaim();
  const std::shared_ptr<SlideContext> context = ContextOf(task.slide);
  const SurveyedSlide& slide = context->Surveyed();
  const Format& format = *formats_.at(task.index);
  const JournalObjects objects = context->AllObjects();
  DraftFile file(context->folder().path / format.file_name);
  if (format.text) {
    JoinBands(format, objects, BandsOf(slide.survey), context->folder(), file);
  } else {
    ExportSource source{.objects = &objects, .records = &context->AllRecords()};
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
  if (surveyed && InputVersions(input).HasChangedSince(*surveyed)) WrittenFiles(folder).DiscardUnfinished();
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
  const SurveyedSlide& slide = context->Surveyed();
  const SlideFiles& files = context->Files();
  const Distributions distributions = context->AllRecords().AddUpDistributions();
  PictureSource pictures = PicturesOf(*files.slide, folder);
  CheckClaim();
  PublishPictures(std::move(pictures), slide.survey, files.regions ? &*files.regions : nullptr, distributions, folder);
  context->RequireUnchanged();
  const Totals totals = AddUpAllPasses(context->AllRecords(), slide);
  SlideRow row = PublishSummary(task.slide, slide.survey, slide.plan, slide.slide_pass, totals, distributions, folder);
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
