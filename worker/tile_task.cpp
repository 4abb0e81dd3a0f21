#include "worker/tile_task.h"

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

class TileTask : public std::enable_shared_from_this<TileTask> {
 public:
  TileTask(int tile, std::vector<TileTarget> targets) : tile_(tile) {
    for (const TileTarget& target : targets) halo_ = std::max(halo_, target.set->Surveyed().plan.halo);
    branches_.reserve(targets.size());
    for (TileTarget& target : targets) AddBranch(std::move(target));
  }

  // The first branch's record says that the tile is done, so with others its results wait until they have theirs.
  TileWork First(Seams& seams) {
    TileWork work = WorkOf(branches_[0]);
    work.read = [this, &seams] { return Read(seams); };
    if (work.plan->reads_colors) work.read_on_device = [this](Stream& stream) { return Read(stream); };
    if (branches_.size() == 1) return work;
    for (const Branch& branch : branches_) std::ranges::copy(branch.taken, std::back_inserter(work.kept));
    work.record = [this](const std::vector<Value>& values) {
      for (const Value& value : values) of_first_.push_back(Share(value));
    };
    work.next = After(0);
    return work;
  }

 private:
  struct Branch {
    TileTarget target;
    const SurveyedSlide& slide;
    Totals totals;
    Frame frame;
    std::vector<bool> is_shared;  // with the first, by step
    std::vector<int> taken;       // from it
  };

  // The work's plan keeps this task alive.
  TileWork WorkOf(Branch& branch) {
    const SurveyedSlide& slide = branch.slide;
    SetContext& set = *branch.target.set;
    return {.plan = {shared_from_this(), &slide.plan},
            .frame = branch.frame,
            .read = [&] { return set.Files().ReadColors(branch.frame.window, slide.plan, slide.survey); },
            .record = [this, &branch](const std::vector<Value>& values) { Record(branch, values); },
            .counts = &branch.totals.counts,
            .kept = set.SlideBlocks().StepsToKeep(branch.frame),
            .first_cost = branch.target.first_cost};
  }

  // What fails for a sweep's other value is left to that value's own job, which then tells of it.
  decltype(TileWork::next) After(size_t ended) {
    return [self = shared_from_this(), ended](const std::exception_ptr& error) {
      try {
        if (error) std::rethrow_exception(error);
      } catch (const SlideError&) {
        if (self->branches_[ended].target.job == self->branches_[0].target.job) throw;
      }
      return ended + 1 < self->branches_.size() ? self->Further(ended + 1) : self->RecordOfFirst();
    };
  }

  TileWork Further(size_t index) {
    Branch& branch = branches_[index];
    TileWork work = WorkOf(branch);
    branch.totals.damage = branches_[0].totals.damage;
    for (int step = 0; step < std::ssize(branch.is_shared); ++step) {
      if (!branch.is_shared[step]) continue;
      branch.totals.counts[step] = branches_[0].totals.counts[step];
      work.done[step] = std::ranges::count(branch.taken, step) > 0 ? Share(of_first_[step]) : Value();
    }
    work.next = After(index);
    return work;
  }

  TileWork RecordOfFirst() {
    TileWork work = WorkOf(branches_[0]);
    for (Value& value : of_first_) work.done.emplace(work.done.size(), std::move(value));
    return work;
  }

  // All have the widest window. A branch whose own is narrower notices that where it matters, as for any clump.
  void AddBranch(TileTarget target) {
    SetContext& set = *target.set;
    const SurveyedSlide& slide = set.Surveyed();
    set.Files().model_answers.KeepIn(set.folder().ModelAnswers(), slide.stored.journal.stamp());
    Branch& branch = branches_.emplace_back(Branch{std::move(target), slide});
    branch.totals.counts.resize(slide.plan.steps.size());
    Frame& frame = branch.frame =
        set.Files().FrameAround(slide.survey.CoreOf(tile_), slide.plan, slide.survey, &branch.totals.damage);
    frame.window = frame.core.Grown(halo_).Intersection(Rect::Of(frame.scale.AnalysisSize()));
    if (branches_.size() == 1) return;
    branch.is_shared = FindSharedSteps(branches_[0].slide.plan, slide.plan);
    std::vector<int> wanted = slide.plan.Results();
    std::ranges::copy(set.SlideBlocks().StepsToKeep(frame), std::back_inserter(wanted));
    branch.taken = StepsToTakeOver(slide.plan, branch.is_shared, std::move(wanted));
  }

  Rgb Read(Seams& seams) {
    Branch& first = branches_[0];
    SetContext& set = *first.target.set;
    const SurveyedSlide& slide = first.slide;
    if (!slide.plan.reads_colors) return {};
    const Seams::Source source{set.Files().PixelsFor(slide.survey), set.folder().path.string(),
                               first.frame.scale.factor,
                               [&](const Rect& area) { return CountCoresOn(area.Grown(halo_), slide); }, 2 * halo_};
    return seams.Read(source, first.frame.window, slide.survey.skip_damaged ? &first.totals.damage : nullptr);
  }

  gpu::Image Read(Stream& stream) const {
    const Branch& first = branches_[0];
    const Slide& slide = first.target.set->Files().PixelsFor(first.slide.survey);
    return gpu::Resample(stream, slide.info().size(), first.frame.scale.factor, first.frame.window,
                         [&](const Rect& area) {
                           slide.Expect(0, area);
                           const std::optional<JpegTiles> tiles = slide.JpegTilesUnder(area);
                           if (!tiles) throw DeviceDeclines("the slide is not stored in plain JPEG tiles");
                           return gpu::DecodeJpegTiles(stream, *tiles, area);
                         });
  }

  void Record(const Branch& branch, const std::vector<Value>& values) const {
    const auto& [set, job, first_cost] = branch.target;
    const SurveyedSlide& slide = branch.slide;
    TileRecorder recorder(tile_, slide.plan, slide.survey, slide.batches, branch.frame, branch.totals);
    set->SlideBlocks().ForEachPart(branch.frame, values, [&, quality = job->jpeg_quality](const TilePart& part) {
      recorder.Add(part);
      if (slide.survey.WritesImage())
        AddImageToRecord(part, slide.plan.image, branch.frame.core, quality, recorder.record());
    });
    set->SlideBlocks().ForEachLargeLabel(branch.frame, [&](const TilePart& part) { recorder.AddLargeLabel(part); });
    const TileRecord record = std::move(recorder).Finish(slide.plan.area_mask == kNoStep ? nullptr : &set->Studied());
    set->RequireUnchanged();
    JobFolder{job->out}.CheckHeldBy(job->token);
    slide.stored.journal.Append(record);
  }

  int tile_;
  int halo_ = 0;
  std::vector<Branch> branches_;
  std::vector<Value> of_first_;
};

}  // namespace

TileWork PlanTile(int tile, std::vector<TileTarget> targets, Seams& seams) {
  return std::make_shared<TileTask>(tile, std::move(targets))->First(seams);
}

}  // namespace slidemill
