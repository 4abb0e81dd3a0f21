#include "study/fit/pixel_examples.h"

#include "core/hash.h"
#include "core/parallel.h"
#include "input/calibration.h"
#include "input/resampling.h"
#include "ops/pixel_classes/pixel_features.h"
#include "pipeline/survey/slide_files.h"

namespace slidemill {
namespace {

constexpr int kSideOfPatch = 1024;

// The sample keeps the examples with the lowest hashes. Any thread may add some.
class PixelSample {
 public:
  explicit PixelSample(size_t most_of_class) : most_of_class_(most_of_class) {}

  void Offer(const std::string& class_name, uint64_t hash, const std::function<Example()>& make) {
    const std::lock_guard lock(mutex_);
    std::map<uint64_t, Example>& kept = by_class_[class_name];
    if (kept.size() == most_of_class_ && hash >= kept.rbegin()->first) return;
    kept.emplace(hash, make());
    if (kept.size() > most_of_class_) kept.erase(std::prev(kept.end()));
  }

  Examples Take() && {
    Examples examples{PixelFeatures::Names()};
    for (auto& [name, kept] : by_class_) {
      for (auto& [hash, example] : kept) examples.by_class[name].push_back(std::move(example));
    }
    return examples;
  }

 private:
  size_t most_of_class_;
  std::mutex mutex_;
  std::map<std::string, std::map<uint64_t, Example>> by_class_;
};

// A region that lies inside another wins over it, as it does in a run.
void SamplePatch(
    const Slide& slide, const std::vector<Region>& regions, const RegionMap& map, const Scale& scale, const Rect& patch,
    const std::function<void(const std::string&, Point, const std::function<std::vector<float>()>&)>& offer) {
  constexpr int kCell = PixelFeatures::kCell;
  const Rect bounds = map.BoundsWithin(scale.ToLevel0(patch));
  if (bounds.empty()) return;
  const Frame frame{
      scale.FromLevel0(bounds).Grown(PixelFeatures::Reach()).Intersection(Rect::Of(scale.AnalysisSize()))};
  const Rect domain = frame.OutToGrid(0, kCell);
  const PixelFeatures features(ReadResampled(slide, scale.factor, frame.window, nullptr), domain);
  const size_t count = PixelFeatures::Names().size();
  for (int y = 0; y < features.cells().height; ++y) {
    for (int x = 0; x < features.cells().width; ++x) {
      const Point corner = frame.window.origin() + domain.origin() + Point{kCell * x, kCell * y};
      if (!patch.Contains(corner)) continue;
      const std::optional<int> region =
          map.RegionAt({(corner.x + kCell / 2.0) * scale.factor, (corner.y + kCell / 2.0) * scale.factor});
      if (!region || regions[*region].class_name.empty()) continue;
      offer(regions[*region].class_name, corner, [&] {
        std::vector<float> values(count);
        features.Read({x, y}, values);
        return values;
      });
    }
  }
}

void SampleSlide(const SlideInput& input, size_t index, double resolution, PixelSample& sample) try {
  const std::unique_ptr<Slide> slide = OpenSlideFile(input.file, input.series);
  const SlideInfo& info = slide->info();
  const Calibration calibration = Calibrate(info, input.mpp);
  if (!calibration.mpp) throw SlideError("{}", calibration.lack);
  const Scale scale = ChooseScale({.resolution = resolution, .resamples_exactly = true}, info.size(), calibration.mpp);
  const RegionFile file = ReadRegionsOnSlide(input.roi, info, {});
  const auto lacks_class = [](const Region& region) { return region.class_name.empty() && !region.is_ignored; };
  if (const auto count = std::ranges::count_if(file.regions, lacks_class); count > 0)
    log::Warning("{}: {} region(s) have no class, and teach nothing", input.id, count);

  const RegionMap map(file.regions, info.size());
  const Grid patches{scale.AnalysisSize(), {kSideOfPatch, kSideOfPatch}};
  const auto offer = [&](const std::string& class_name, Point corner, const std::function<std::vector<float>()>& read) {
    sample.Offer(class_name, Hash(fmt::format("{} {} {}", input.id, corner.x, corner.y)), [&] {
      return Example{index, read()};
    });
  };
  ParallelFor(patches.count(), 1, [&](int first, int last) {
    for (int i = first; i < last; ++i) SamplePatch(*slide, file.regions, map, scale, patches.Cell(i), offer);
  });
} catch (const SlideError& error) {
  throw SlideError("{}: {}", input.id, error.what());
}

}  // namespace

Examples GatherPixelExamples(const Cohort& cohort, double resolution, size_t most_of_class) {
  PixelSample sample(most_of_class);
  SlideCounter counter("reading", cohort.slides.size());
  for (size_t slide = 0; slide < cohort.slides.size(); ++slide) {
    if (!cohort.slides[slide].roi.empty()) SampleSlide(cohort.slides[slide], slide, resolution, sample);
    counter.CountOne();
  }
  Examples examples = std::move(sample).Take();
  if (examples.by_class.size() < 2) {
    throw UsageError(
        "fit-pixels needs regions of at least two classes on the slides, but found {}; give them with --roi or a "
        "manifest's roi column, and give each a class",
        examples.by_class.size());
  }
  return examples;
}

}  // namespace slidemill
