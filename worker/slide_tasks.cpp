#include "worker/slide_tasks.h"

#include "core/error.h"
#include "results/assemble.h"
#include "results/drawing.h"
#include "results/pictures.h"
#include "results/record.h"
#include "results/summary.h"
#include "slide/overview.h"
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

}  // namespace

SlideTasks::SlideTasks(Job job)
    : job_(std::move(job)), pipeline_(LoadPipeline(job_.pipeline)), pipeline_hash_(FingerprintOf(pipeline_)) {}

// A worker that was given up for lost may run this late, so it removes nothing that the job itself can have made.
Outcome::Result SlideTasks::Begin(const SlideInput& input) {
  const SlideFolder folder = FolderOf(input);
  if (folder.IsBlocked()) {
    throw SlideError("a file named {} stands where the slide's folder should; give the slide another id",
                     folder.path.string());
  }
  Origin origin = OriginOf(input);
  origin.pipeline = pipeline_hash_;
  origin.jpeg_quality = job_.jpeg_quality;

  const std::optional<StoredSummary> summary = LoadSummary(folder);
  const bool is_finished = summary && summary->row.HasResults();
  if (is_finished && summary->origin != origin) {
    DiscardOrRefuse(summary->origin, origin, folder);
  } else if (is_finished && HasAllOutputs(folder)) {
    folder.RemoveScaffolding();
    return summary->row;
  }

  // A slide that failed may well have been mended or given a scale since, and has no results to protect.
  std::optional<StoredSurvey> stored = LoadSurvey(folder);
  if (stored && stored->survey.origin != origin) {
    summary ? folder.Clear() : DiscardOrRefuse(stored->survey.origin, origin, folder);
  }
  const bool can_resume = stored && stored->survey.origin == origin && stored->survey.outputs == job_.outputs &&
                          stored->survey.skip_damaged == job_.skip_damaged;

  std::unique_ptr<SlideFiles> files;
  if (!can_resume) {
    files = std::make_unique<SlideFiles>(input);
    Survey survey = TakeSurvey(
        *files, pipeline_,
        {.origin = origin, .outputs = job_.outputs, .skip_damaged = job_.skip_damaged, .tile_size = job_.tile_size});
    if (stored) Remove(folder.Journal());
    stored = StoreSurvey(std::move(survey), folder);
  }
  if (summary && !is_finished) Remove(folder.Summary());

  const std::map<int, RecordPlace> recorded = stored->journal.Index(Journal::Check::kEverything);
  Surveyed surveyed{stored->survey.TilesWithTissue()};
  surveyed.resumed = static_cast<int>(std::erase_if(surveyed.tiles, [&](int tile) { return recorded.contains(tile); }));

  const std::shared_ptr<Context> context = Recall(input.id);
  const std::lock_guard lock(context->loading);
  if (!context->files) context->files = std::move(files);
  return surveyed;
}

TileWork SlideTasks::PrepareTile(const SlideInput& input, int tile) {
  const std::shared_ptr<const Context> context = Load(input, true);
  const Survey& survey = context->stored->survey;
  const Frame frame = context->files->FrameAround(survey.CoreOf(tile), context->plan, survey);
  const auto tally = std::make_shared<Tally>(Tally{.counts = std::vector<Counts>(context->plan.steps.size())});
  const Seams::Source source{*context->files->slide, input.id, frame.scale.factor,
                             [context, &survey](const Rect& area) {
                               return CountCoresOn(area.Grown(context->plan.halo), context->tiles, survey);
                             }};
  return {
      .plan = {context, &context->plan},
      .frame = frame,
      .read = [=, this,
               &survey] { return seams_.Read(source, frame.window, survey.skip_damaged ? &tally->damage : nullptr); },
      .record =
          [=, &survey](const std::vector<Value>& values) {
            context->stored->journal.Append(MakeRecord(tile, context->plan, survey, frame, values, *tally));
          },
      .counts = &tally->counts};
}

void SlideTasks::AssembleOutput(const SlideInput& input, Output output) {
  const std::shared_ptr<const Context> context = Load(input, output == Output::kImage);
  const bool is_in_color = output == Output::kImage && context->plan.steps[context->plan.image].type.kind == Kind::kRgb;
  Assemble(output, *context->stored, context->plan, is_in_color ? context->files->slide->info().color_profile : "",
           FolderOf(input));
}

// A failed slide keeps its journal, since the cause may pass.
SlideRow SlideTasks::Finish(const SlideInput& input, const std::string& failure) {
  const SlideFolder folder = FolderOf(input);
  if (!failure.empty()) {
    Forget(input.id);
    return PublishFailure(input, failure, folder);
  }
  if (!LoadSurvey(folder)) {  // a worker that was lost got this far
    if (const auto summary = LoadSummary(folder)) return summary->row;
  }
  const std::shared_ptr<const Context> context = Load(input, true);
  Forget(input.id);
  const Survey& survey = context->stored->survey;
  const Digest digest = AddUpDigests(*context->stored);
  const std::optional<RegionMap>& regions = context->files->regions;
  PublishPictures(PicturesOf(*context->files->slide, folder), survey, regions ? &*regions : nullptr, digest, folder);
  SlideRow row = PublishSummary(input, survey, context->plan, AddUpTallies(*context->stored), digest, folder);
  folder.RemoveScaffolding();
  return row;
}

bool SlideTasks::HasAllOutputs(const SlideFolder& folder) const {
  return std::ranges::all_of(job_.outputs,
                             [&](Output output) { return std::filesystem::exists(folder.DataFile(output)); });
}

void SlideTasks::DiscardOrRefuse(const Origin& found, const Origin& wanted, const SlideFolder& folder) const {
  if (job_.overwrite) return folder.Clear();
  const char* difference = "with another --mpp";
  if (found.jpeg_quality != wanted.jpeg_quality) difference = "with another --image-compression";
  if (found.regions != wanted.regions) difference = "for other regions";
  if (found.labels != wanted.labels) difference = "from another label image";
  if (found.input != wanted.input) difference = "from a file that has changed since";
  if (found.pipeline != wanted.pipeline) difference = "by a different pipeline";
  throw SlideError("{} holds results that were made {}; --overwrite discards them", folder.path.string(), difference);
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
    auto files = std::make_unique<SlideFiles>(input);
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
