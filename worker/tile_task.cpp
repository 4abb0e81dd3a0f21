#include "worker/tile_task.h"

#include "core/parallel.h"
#include "kernels/gpu/reading.h"
#include "pipeline/shared_steps.h"
#include "results/journal/tile_record.h"
#include "results/writers/image.h"

namespace slidemill {
namespace {

int CountCoresOn(const Rect& area, const SurveyedSlide& slide) {
  const Grid grid = slide.survey.Tiling();
  const Rect cells = grid.CellsUnder(area.Intersection(Rect::Of(grid.image)));
  int count = 0;
  for (int row = cells.y0; row < cells.y1; ++row) {
    for (int tile = row * grid.columns() + cells.x0; tile < row * grid.columns() + cells.x1; ++tile) {
      if (std::ranges::binary_search(slide.tiles, tile) && !slide.survey.CoreOf(tile).Intersection(area).empty())
        ++count;
    }
  }
  return count;
}

class TileTask {
 public:
  TileTask(int tile, std::vector<TileTarget> targets) : tile_(tile) {
    for (const TileTarget& target : targets) halo_ = std::max(halo_, target.set->Surveyed().plan.halo);
    variants_.reserve(targets.size());
    for (TileTarget& target : targets) AddVariant(std::move(target));
  }

  TileWork Work(const std::shared_ptr<TileTask>& self, Seams& seams) {
    Variant& first = variants_[0];
    TileWork work{.plan = {self, &first.slide.plan},
                  .frame = first.frame,
                  .read = [self, &seams] { return self->Read(seams); },
                  .record = [self](const std::vector<Value>& values) { self->RecordAll(values); },
                  .counts = &first.totals.counts,
                  .kept = first.target.set->SlideBlocks().StepsToKeep(first.frame)};
    if (first.slide.plan.reads_colors) work.read_on_device = [self](Stream& stream) { return self->Read(stream); };
    for (const Variant& variant : variants_)
      work.kept.insert(work.kept.end(), variant.taken.begin(), variant.taken.end());
    return work;
  }

 private:
  struct Variant {
    TileTarget target;
    const SurveyedSlide& slide;
    Totals totals;
    Frame frame;
    // The next three are for all but the first.
    std::vector<bool> is_shared;
    std::vector<int> wanted;
    std::vector<int> taken;
  };

  // All have the widest window. A variant whose own is narrower notices that where it matters, as for any clump.
  void AddVariant(TileTarget target) {
    SlideContext& set = *target.set;
    const SurveyedSlide& slide = set.Surveyed();
    set.Files().model_answers.KeepIn(set.folder().ModelAnswers(), slide.stored.journal.stamp());
    Variant& variant = variants_.emplace_back(Variant{std::move(target), slide});
    variant.totals.counts.resize(slide.plan.steps.size());
    Frame& frame = variant.frame =
        set.Files().FrameAround(slide.survey.CoreOf(tile_), slide.plan, slide.survey, &variant.totals.damage);
    frame.window = frame.core.Grown(halo_).Intersection(Rect::Of(frame.scale.AnalysisSize()));
    if (variants_.size() == 1) return;
    variant.is_shared = FindSharedSteps(variants_[0].slide.plan, slide.plan);
    variant.wanted = slide.plan.Results();
    std::ranges::copy(set.SlideBlocks().StepsToKeep(frame), std::back_inserter(variant.wanted));
    variant.taken = StepsToTakeOver(slide.plan, variant.is_shared, variant.wanted);
  }

  Rgb Read(Seams& seams) {
    Variant& first = variants_[0];
    SlideContext& set = *first.target.set;
    const SurveyedSlide& slide = first.slide;
    if (!slide.plan.reads_colors) return {};
    const Seams::Source source{set.Files().PixelsFor(slide.survey), set.folder().path.string(),
                               first.frame.scale.factor,
                               [&](const Rect& area) { return CountCoresOn(area.Grown(halo_), slide); }};
    return seams.Read(source, first.frame.window, slide.survey.skip_damaged ? &first.totals.damage : nullptr);
  }

  gpu::Image Read(Stream& stream) const {
    const Variant& first = variants_[0];
    const Slide& slide = first.target.set->Files().PixelsFor(first.slide.survey);
    return gpu::Resample(stream, slide.info().size(), first.frame.scale.factor, first.frame.window,
                         [&](const Rect& area) {
                           slide.Expect(0, area);
                           const std::optional<JpegTiles> tiles = slide.JpegTilesUnder(area);
                           if (!tiles) throw DeviceDeclines("the slide is not stored in plain JPEG tiles");
                           return gpu::DecodeJpegTiles(stream, *tiles, area);
                         });
  }

  // The first comes last, since its record says that the tile is done.
  void RecordAll(const std::vector<Value>& values) {
    ForEachPiece(variants_.size() - 1, 1,
                 [&](size_t i, size_t /*first*/, size_t /*count*/) { ComputeVariant(variants_[i + 1], values); });
    Record(variants_[0], values);
  }

  // What fails for a sweep's other value is left to that value's own job, which then tells of it.
  void ComputeVariant(Variant& variant, const std::vector<Value>& of_first) const try {
    const Plan& plan = variant.slide.plan;
    const Totals& first = variants_[0].totals;
    variant.totals.damage = first.damage;
    std::vector<Value> values(plan.steps.size());
    for (const int step : variant.taken) values[step] = Share(of_first[step]);
    for (size_t step = 0; step < values.size(); ++step) {
      if (variant.is_shared[step]) variant.totals.counts[step] = first.counts[step];
    }
    const auto read = [&] {
      return variant.target.set->Files().ReadColors(variant.frame.window, plan, variant.slide.survey);
    };
    ComputeSteps(plan, variant.wanted, variant.frame, read, values, &variant.totals.counts);
    Record(variant, values);
  } catch (const SlideError&) {
    if (variant.target.job == variants_[0].target.job) throw;
  }

  void Record(const Variant& variant, const std::vector<Value>& values) const {
    const auto& [set, job] = variant.target;
    const SurveyedSlide& slide = variant.slide;
    TileRecorder recorder(tile_, slide.plan, slide.survey, slide.batches, variant.frame, variant.totals);
    set->SlideBlocks().ForEachPart(variant.frame, values, [&, quality = job->jpeg_quality](const TilePart& part) {
      recorder.Add(part);
      if (slide.survey.WritesImage())
        AddImageToRecord(part, slide.plan.image, variant.frame.core, quality, recorder.record());
    });
    set->SlideBlocks().ForEachLargeLabel(variant.frame, [&](const TilePart& part) { recorder.AddLargeLabel(part); });
    const TileRecord record = std::move(recorder).Finish(slide.plan.area_mask == kNoStep ? nullptr : &set->Studied());
    set->RequireUnchanged();
    JobFolder{job->out}.CheckHeldBy(job->token);
    slide.stored.journal.Append(record);
  }

  int tile_;
  int halo_ = 0;
  std::vector<Variant> variants_;
};

}  // namespace

TileWork PlanTile(int tile, std::vector<TileTarget> targets, Seams& seams) {
  const auto task = std::make_shared<TileTask>(tile, std::move(targets));
  return task->Work(task, seams);
}

}  // namespace slidemill
