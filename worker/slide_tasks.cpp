#include "worker/slide_tasks.h"

#include "core/error.h"
#include "results/assemble.h"
#include "results/drawing.h"
#include "results/pictures.h"
#include "results/record.h"
#include "results/summary.h"
#include "slide/overview.h"
#include "worker/earlier_run.h"
#include "worker/surveyor.h"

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

void RequireUnchanged(const SlideInput& input, const SlideFiles& files) {
  InputVersions(input).RequireSameAs(files.versions, input);
}

// Unlike a failure, it leaves the folder as it is.
SlideRow Refusal(std::string reason) { return {.status = Status::kFailed, .message = std::move(reason)}; }

}  // namespace

SlideTasks::SlideTasks(Job job)
    : job_(std::move(job)),
      pipeline_(LoadPipeline(job_.pipeline)),
      has_jobs_pipeline_(FingerprintOf(pipeline_) == job_.fingerprint) {}

// A worker that was given up for lost may run this late, so it removes nothing that the job itself can have made.
Outcome::Result SlideTasks::Begin(const SlideInput& input) {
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
    RemoveScaffolding(folder);
    return earlier.summary->row;
  }
  if (earlier.fate == kRefused) {
    CheckIsWhole(OpenSlideFile(input.file, input.series)->info(),
                 job_.skip_damaged);  // or the refusal's remedy would not help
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
  versions.Store(folder);
  if (earlier.summary && !earlier.summary->row.HasResults()) Remove(folder.Summary());

  const std::map<int, RecordPlace> recorded = stored->journal.Index(Journal::Check::kEverything);
  Surveyed surveyed{stored->survey.TilesWithTissue()};
  surveyed.resumed = static_cast<int>(std::erase_if(surveyed.tiles, [&](int tile) { return recorded.contains(tile); }));

  const std::shared_ptr<Context> context = Recall(input.id);
  const std::lock_guard lock(context->loading);
  if (!context->files) context->files = std::move(files);
  return surveyed;
}

TileWork SlideTasks::PrepareTile(const SlideInput& input, int tile) {
  CheckPipeline();
  const std::shared_ptr<const Context> context = Load(input, true);
  const Survey& survey = context->stored->survey;
  const Frame frame = context->files->FrameAround(survey.CoreOf(tile), context->plan, survey);
  const auto tally = std::make_shared<Tally>(Tally{.counts = std::vector<Counts>(context->plan.steps.size())});
  const Seams::Source source{context->files->PixelsFor(survey), input.id, frame.scale.factor,
                             [context, &survey](const Rect& area) {
                               return CountCoresOn(area.Grown(context->plan.halo), context->tiles, survey);
                             }};
  return {
      .plan = {context, &context->plan},
      .frame = frame,
      .read = [=, this,
               &survey] { return seams_.Read(source, frame.window, survey.skip_damaged ? &tally->damage : nullptr); },
      .record =
          [=, this, &survey](const std::vector<Value>& values) {
            const TileRecord record = MakeRecord(tile, context->plan, survey, frame, values, *tally);
            RequireUnchanged(input, *context->files);
            CheckClaim();
            context->stored->journal.Append(record);
          },
      .counts = &tally->counts};
}

void SlideTasks::AssembleOutput(const SlideInput& input, Output output) {
  CheckClaim();
  const std::shared_ptr<const Context> context = Load(input, output == Output::kImage);
  const bool is_in_color = output == Output::kImage && context->plan.steps[context->plan.image].type.kind == Kind::kRgb;
  Assemble(output, *context->stored, context->plan, is_in_color ? context->files->slide->info().color_profile : "",
           FolderOf(input));
}

// A failed slide keeps its journal, since the cause may pass, unless its tiles are from a file that is no more.
SlideRow SlideTasks::FinishFailed(const SlideInput& input, const std::string& failure) {
  const SlideFolder folder = FolderOf(input);
  Forget(input.id);
  const std::optional<InputVersions> surveyed = InputVersions::Load(folder);
  if (surveyed && InputVersions(input).HasChangedSince(*surveyed)) WrittenFiles(folder).DiscardUnfinished();
  return PublishFailure(input, failure, folder);
}

SlideRow SlideTasks::Finish(const SlideInput& input, const std::string& failure) {
  CheckClaim();
  if (!failure.empty()) return FinishFailed(input, failure);
  const SlideFolder folder = FolderOf(input);
  if (!LoadSurvey(folder)) {  // a worker that was lost got this far
    if (const auto summary = LoadSummary(folder)) return summary->row;
  }
  const std::shared_ptr<const Context> context = Load(input, true);
  Forget(input.id);
  const Survey& survey = context->stored->survey;
  const Digest digest = AddUpDigests(*context->stored);
  const std::optional<RegionMap>& regions = context->files->regions;
  PictureSource pictures = PicturesOf(*context->files->slide, folder);
  CheckClaim();
  PublishPictures(std::move(pictures), survey, regions ? &*regions : nullptr, digest, folder);
  RequireUnchanged(input, *context->files);
  SlideRow row = PublishSummary(input, survey, context->plan, AddUpTallies(*context->stored), digest, folder);
  RemoveScaffolding(folder);
  return row;
}

void SlideTasks::CheckPipeline() const {
  if (has_jobs_pipeline_) return;
  throw SlideError(
      "the ranks do not run the same pipeline: a file that it names, such as a model, or the program itself differs "
      "between them");
}

std::shared_ptr<SlideTasks::Context> SlideTasks::Recall(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(recent_, id, &Context::id);
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.push_front(std::make_shared<Context>(id));
    if (recent_.size() > kSlidesKeptOpen) recent_.pop_back();
  }
  return recent_.front();
}

std::shared_ptr<const SlideTasks::Context> SlideTasks::Load(const SlideInput& input, bool with_pixels) {
  const std::shared_ptr<Context> context = Recall(input.id);
  const std::lock_guard lock(context->loading);
  if (!context->stored) {
    std::optional<StoredSurvey> stored = LoadSurvey(FolderOf(input));
    if (!stored) {
      throw SlideError("the survey in {} cannot be read; do all ranks share the output folder?",
                       FolderOf(input).Journal().string());
    }
    context->plan = PlanFor(pipeline_, stored->survey);
    context->tiles = stored->survey.TilesWithTissue();
    context->stored = std::move(stored);
  }
  if (with_pixels && !context->files) {
    const Origin& origin = context->stored->survey.origin;
    if (FingerprintOf(Path(input.file)) != origin.input) throw SlideError("the file has changed during the run");
    auto files = std::make_unique<SlideFiles>(input, memory_);
    if (const auto surveyed = InputVersions::Load(FolderOf(input))) files->versions.RequireAsSurveyed(*surveyed, input);
    if (files->region_file && files->region_file->fingerprint != origin.regions) {
      throw SlideError("{} has changed during the run", input.roi);
    }
    context->files = std::move(files);
  }
  return context;
}

void SlideTasks::Forget(const std::string& id) {
  const std::lock_guard lock(mutex_);
  recent_.remove_if([&](const auto& context) { return context->id == id; });
}

}  // namespace slidemill
