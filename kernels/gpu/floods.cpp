#include "kernels/gpu/floods.h"

#include "kernels/gpu/pixels.h"

namespace slidemill::gpu {
namespace {

// The launches of one kernel of wavefront.cl, over an image that nobody else holds.
class Wavefront {
 public:
  Wavefront(Stream& stream, const char* kernel, Image image)
      : stream_(stream),
        kernel_(kernel),
        blocks_(GroupPerBlock(image.size, kWaveCore, kGroupSize)),
        image_(std::move(image)),
        spare_(NewLike(stream, image_)),
        changes_(stream.Filled(2 * sizeof(int) * blocks_.count[0] * blocks_.count[1], 0)),
        latest_change_(stream.Filled(sizeof(int), 0)) {}

  const Image& image() const { return image_; }

  template <class... Argument>
  void Advance(const Argument&... arguments) {
    stream_.Launch(kernel_, blocks_, image_.data, spare_.data, changes_, latest_change_, ++launches_, image_.width(),
                   image_.height(), arguments...);
    std::swap(image_, spare_);
  }

  // A launch too many costs little, since all its blocks rest. So the host looks only after ever longer batches.
  template <class... Argument>
  Image Converge(const Argument&... arguments) {
    constexpr int kLongestBatch = 64;
    constexpr int kMostLaunches = 1 << 14;
    for (int batch = 8; launches_ < kMostLaunches; batch = std::min(2 * batch, kLongestBatch)) {
      for (int i = 0; i < batch; ++i) Advance(arguments...);
      if (stream_.Download<int>(latest_change_, 1)[0] < launches_) return image_;
    }
    throw DeviceDeclines("a flood winds through a maze, which a core follows sooner");
  }

 private:
  Stream& stream_;
  const char* kernel_;
  Groups blocks_;
  Image image_;
  Image spare_;
  Buffer changes_;
  Buffer latest_change_;
  int launches_ = 0;
};

}  // namespace

Image ReconstructSteps(Stream& stream, const Image& marker, const Image& limit, Connectivity connectivity, int steps) {
  Wavefront front(stream, "Grow", Combine(stream, marker, limit, kRuleMin));
  for (; steps > 0; steps -= kWaveHalo)
    front.Advance(limit.data, limit.wide(), connectivity, std::min<int>(steps, kWaveHalo));
  return front.image();
}

Image Reconstruct(Stream& stream, const Image& marker, const Image& limit, Connectivity connectivity) {
  constexpr int kSweepPairs = 2;
  constexpr int kColumnsPerGroup = 16;
  Image grown = Combine(stream, marker, limit, kRuleMin);
  const auto [width, height] = limit.size;
  for (int pair = 0; pair < kSweepPairs; ++pair) {
    stream.Launch("Sweep", GroupEach(CeilDiv(width, kColumnsPerGroup), kGroupSize), grown.data, limit.data,
                  limit.wide(), width, 1, height, width, kColumnsPerGroup);
    stream.Launch("Sweep", GroupEach(height, kGroupSize), grown.data, limit.data, limit.wide(), height, width, width, 1,
                  1);
  }
  return Wavefront(stream, "Grow", std::move(grown)).Converge(limit.data, limit.wide(), connectivity, kWaveHalo);
}

// A regional maximum is what flattening by one more step takes away.
Image HMaxima(Stream& stream, const Image& image, int h) {
  const auto flatten = [&](const Image& peaks, int by) {
    return Reconstruct(stream, Lower(stream, peaks, by), peaks, Connectivity::kEight);
  };
  const Image flat = flatten(image, h);
  return Combine(stream, flat, flatten(flat, 1), kRuleGreater);
}

Image Watershed(Stream& stream, const Image& image, const Image& markers, const Image& mask, Connectivity connectivity,
                cpu::Relief relief) {
  const int pixels = image.pixels();
  const Image springs = NewLike(stream, image);
  const Image ground = NewLike(stream, image);
  stream.Launch("StartFlood", ItemEach(pixels), image.data, markers.data, mask.data, pixels, image.wide(),
                relief == cpu::Relief::kPeaks ? 0 : image.top(), springs.data, ground.data);
  const Image levels = Reconstruct(stream, springs, ground, connectivity);

  const Image sources = NewImage(stream, image.size);
  Image steps = NewLike(stream, markers);
  stream.Launch("StartSteps", ItemPerPixel(image.size), levels.data, markers.data, mask.data, image.width(),
                image.height(), image.wide(), connectivity, steps.data, sources.data);
  steps = Wavefront(stream, "Trickle", steps).Converge(sources.data, 1);

  Image basins = NewLike(stream, markers);
  stream.Launch("StartLabels", ItemPerPixel(image.size), levels.data, steps.data, markers.data, image.width(),
                image.height(), image.wide(), connectivity, basins.data, sources.data);
  basins = Wavefront(stream, "Trickle", basins).Converge(sources.data, 0);

  const Buffer anchors = stream.Filled(markers.bytes(), 0xff);
  Image labels = std::move(steps);
  stream.Launch("FindAnchors", ItemEach(pixels), basins.data, pixels, anchors);
  stream.Launch("LabelByAnchor", ItemEach(pixels), basins.data, pixels, anchors, labels.data);
  return labels;
}

}  // namespace slidemill::gpu
