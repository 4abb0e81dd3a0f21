// The channel of DNA at the contrast that the network has learnt from. The slide as a whole sets the contrast. It gives
// way only where a place is far dimmer or far brighter, or shows nothing of the size of a nucleus.
#include <cmath>
#include <numeric>

#include "core/channel_names.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/percentile.h"
#include "kernels/cpu/components.h"
#include "ops/logic/otsu.h"

namespace slidemill {
namespace {

constexpr float kGrayOfBackground = 50;
constexpr float kGrayOfNuclei = 150;
constexpr float kLeastContrast = 4;

// In pixels. Places are judged by their blocks' means, at the nodes of a grid that is fixed to the slide.
constexpr int kBlock = 4;
constexpr int kNodeSpacing = 128;

Gray16 ReadDna(const Call& call, const Rect& area) {
  return call.frame.read_channel(FindChannel(call.channels, call.args.Word("name")), call.frame.scale.factor, area);
}

// The means of Otsu's two classes, without specks: what saturates 16 bits, and a bright class that is tiny and leaves
// more than noise.
class ContrastEstimator final : public Estimator {
 public:
  void Add(const Call& patch, const Mask& tissue) override {
    const Gray16 values = ReadDna(patch, patch.frame.window);
    for (const Run& run : cpu::FindRuns(tissue)) {
      for (int x = run.x0; x < run.x1; ++x) histogram_[values(x, run.y)] += values(x, run.y) < UINT16_MAX ? 1 : 0;
      for (int x = run.x0 + 2; x < run.x1; x += 8) steps_.push_back(std::abs(values(x, run.y) - values(x - 2, run.y)));
    }
  }

  Estimates Finish() const override {
    constexpr int64_t kPixelsPerSpeck = 200;
    std::vector<int> steps = steps_;
    const double noise = steps.empty() ? 0 : ValueAtShare(steps, 0.5);
    const int64_t pixels = std::accumulate(histogram_.begin(), histogram_.end(), int64_t{0});
    OtsuSplit split = SplitByOtsu(histogram_);
    for (;;) {
      const auto cut = histogram_.begin() + static_cast<ptrdiff_t>(split.level) + 1;
      const OtsuSplit rest = SplitByOtsu({histogram_.begin(), cut});
      const bool is_tiny = kPixelsPerSpeck * std::accumulate(cut, histogram_.end(), int64_t{0}) < pixels;
      if (!is_tiny || rest.high_mean - rest.low_mean <= 4 * noise + kLeastContrast) break;
      split = rest;
    }
    return {{{"low", split.low_mean}, {"high", split.high_mean}}};
  }

 private:
  std::vector<int64_t> histogram_ = std::vector<int64_t>(65536);
  std::vector<int> steps_;  // between pixels that are nearly neighbours
};

// A grey level is kGrayOfBackground + (value - low) * gain.
struct Stretch {
  float low = 0;
  float gain = 0;
};

struct BlockImage {
  Reals means;
  Reals noises;  // about twice the bumps that noise alone makes among the means
};

// The noise is that between the file's own pixels, which lie `step` apart. Crowded nuclei are smooth at that scale.
BlockImage ReduceToBlocks(const Gray16& values, int step) {
  const Size size = values.size().ReducedBy(kBlock);
  BlockImage blocks{Reals(size), Reals(size)};
  ForEachRow(size.height, [&](int row) {
    for (int column = 0; column < size.width; ++column) {
      const int first = column * kBlock / kNodeSpacing * kNodeSpacing;  // Beyond that, another tile may not have read.
      const int last = std::min(first + kNodeSpacing, values.width()) - 1;
      int sum = 0;
      int bends = 0;
      for (int y = row * kBlock; y < (row + 1) * kBlock; ++y) {
        const auto at = [&, line = values.ClampedRow(y)](int x) { return line[std::clamp(x, first, last)]; };
        for (int x = column * kBlock; x < (column + 1) * kBlock; ++x) {
          sum += at(x);
          bends += std::abs(2 * at(x) - at(x - step) - at(x + step));
        }
      }
      blocks.means(column, row) = static_cast<float>(sum) / (kBlock * kBlock);
      blocks.noises(column, row) = static_cast<float>(bends * step) / (kBlock * kBlock);
    }
  });
  return blocks;
}

// The stretch that suits the blocks around a node. Blocks that are zero were not scanned, unless the background is that
// dark.
Stretch StretchAround(const BlockImage& blocks, const Rect& place, float low, float contrast) {
  constexpr float kLargestBoost = 16;
  constexpr int kReach = 4;  // in blocks, from a nucleus's middle to what lies around it
  const Reals& means = blocks.means;
  const auto at = [&](int x, int y) {
    return means(std::clamp(x, place.x0, place.x1 - 1), std::clamp(y, place.y0, place.y1 - 1));
  };
  std::vector<float> levels;
  std::vector<float> bumps;
  std::vector<float> noises;
  for (int y = place.y0; y < place.y1; ++y) {
    for (int x = place.x0; x < place.x1; ++x) {
      if (means(x, y) == 0 && low >= kLargestBoost) continue;
      levels.push_back(means(x, y));
      bumps.push_back(means(x, y) -
                      (at(x - kReach, y) + at(x + kReach, y) + at(x, y - kReach) + at(x, y + kReach)) / 4);
      noises.push_back(blocks.noises(x, y));
    }
  }
  const Stretch usual{low, (kGrayOfNuclei - kGrayOfBackground) / contrast};
  if (levels.empty()) return usual;
  const float floor = ValueAtShare(levels, 0.1);
  const float top = ValueAtShare(levels, 0.998) - floor;
  const float least_bump = std::max(ValueAtShare(noises, 0.5), 0.2F * top);
  const float most = ValueAtShare(levels, 0.9) - floor;
  if (ValueAtShare(bumps, 0.999) < least_bump) return {low, 0};
  float own = std::max(contrast, most / 3);
  if (top < contrast && ValueAtShare(bumps, 0.97) > least_bump)
    own = std::max({top, contrast / kLargestBoost, kLeastContrast});
  return own == contrast ? usual : Stretch{floor + 0.15F * own, (kGrayOfNuclei - kGrayOfBackground) / own};
}

// Each pixel takes the mean of what its four nodes make of it, by its nearness to them.
Value DnaChannelOnCpu(const Call& call) {
  const Rect window = call.frame.window;
  const Rect nodes = call.frame.OutToGrid(0, kNodeSpacing).Moved(window.origin());
  const Rect area = nodes.Grown(kNodeSpacing).Intersection(Rect::Of(call.frame.scale.AnalysisSize()));
  const Gray16 values = ReadDna(call, area);
  const BlockImage blocks = ReduceToBlocks(values, static_cast<int>(std::ceil(0.8 / call.frame.scale.factor)));
  const auto low = static_cast<float>(call.args.Number("low"));
  const float contrast = std::max(static_cast<float>(call.args.Number("high")) - low, kLeastContrast);

  const int columns = nodes.width() / kNodeSpacing + 1;
  std::vector<Stretch> stretches(size_t{1} * columns * (nodes.height() / kNodeSpacing + 1));
  ParallelFor(static_cast<int>(stretches.size()), 16, [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const int x = (nodes.x0 + i % columns * kNodeSpacing - area.x0) / kBlock;
      const int y = (nodes.y0 + i / columns * kNodeSpacing - area.y0) / kBlock;
      const Rect place = Rect{x, y, x, y}.Grown(kNodeSpacing / kBlock).Intersection(Rect::Of(blocks.means.size()));
      stretches[i] = StretchAround(blocks, place, low, contrast);
    }
  });

  Gray8 out(window.size());
  ForEachRow(out.height(), [&](int row) {
    const int y = window.y0 + row - nodes.y0;
    const float down = static_cast<float>(y % kNodeSpacing) / kNodeSpacing;
    const uint16_t* from = values.Row(window.y0 + row - area.y0) + window.x0 - area.x0;
    for (int column = 0; column < out.width(); ++column) {
      const int x = window.x0 + column - nodes.x0;
      const float across = static_cast<float>(x % kNodeSpacing) / kNodeSpacing;
      const Stretch* above = &stretches[y / kNodeSpacing * columns + x / kNodeSpacing];
      const auto by = [value = static_cast<float>(from[column])](Stretch node) {
        return (value - node.low) * node.gain;
      };
      const auto between = [&](const Stretch* left) { return by(left[0]) + across * (by(left[1]) - by(left[0])); };
      const float gray = between(above) + down * (between(above + columns) - between(above));
      out(column, row) = static_cast<uint8_t>(std::clamp(kGrayOfBackground + 0.5F + gray, 0.0F, 255.0F));
    }
  });
  return out;
}

Type TypeOfDna(const Signature& step) {
  if (step.input_names[0] != "slide") throw UsageError("the channel comes from the slide, so write \"in: slide\"");
  if (!step.channels.empty()) FindChannel(step.channels, step.args.Word("name"));
  return {Kind::kGray8};
}

}  // namespace

extern const Operation kDnaChannel{
    .name = "dna_channel",
    .summary =
        "The slide's channel of DNA in 8 bits, with the background at 50 and the nuclei at 150. Specks do not set the "
        "scale, "
        "far dimmer or brighter places get their own, and smooth blotches are flat. It is meant for 0.5 um per pixel",
    .inputs = {{"slide", Kind::kRgb}},
    .parameters = {NameOfClass("name", "`auto` is the channel that is named for a dye of DNA").Default("auto")},
    .output = TypeOfDna,
    .estimator = [](const Signature& /*step*/) { return std::make_unique<ContrastEstimator>(); },
    .on_cpu = DnaChannelOnCpu,
    .reads_channels = [](const auto& /*has*/) { return true; },
};

}  // namespace slidemill
