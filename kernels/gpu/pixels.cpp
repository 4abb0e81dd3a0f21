#include "kernels/gpu/pixels.h"

#include <algorithm>

namespace slidemill::gpu {
namespace {

Image Remap(Stream& stream, const Image& image, int first_plane, int planes, int flip, int minus) {
  Image out = NewImage(stream, image.size, image.depth, planes);
  const int count = planes * image.pixels();
  stream.Launch("Remap", ItemEach(count), image.data, first_plane * image.pixels(), out.data, count, image.wide(), flip,
                minus);
  return out;
}

Image ApplyDisk(Stream& stream, const Image& image, const cpu::Disk& disk, int flip) {
  std::vector<int> half_chords;
  for (int dx = 0; dx <= disk.reach(); ++dx) half_chords.push_back(disk.HalfChord(dx));
  Image out = NewLike(stream, image);
  stream.Launch("Dilate", ItemPerPixel(image.size), image.data, out.data, image.width(), image.height(), image.wide(),
                flip, stream.Upload(half_chords), disk.reach());
  return out;
}

Image Blur(Stream& stream, const Image& image, const cpu::GaussianWeights& weights, int amount) {
  BlurWeights wake_up{};
  std::ranges::copy(weights, wake_up.weights);
  const int radius = static_cast<int>(weights.size()) - 1;
  Image out = NewLike(stream, image);
  stream.LaunchTuned("Blur", image.pixels(), [&](int items) {
    const Groups pieces{{CeilDiv(image.width(), kBlurPixelsPerItem * items), image.height(), image.planes}, items};
    stream.Launch("Blur", pieces, image.data, out.data, image.width(), image.height(), image.wide(),
                  Constant<BlurWeights>{wake_up}, radius, amount);
  });
  return out;
}

}  // namespace

Image Grayscale(Stream& stream, const Image& rgb) {
  Image out = NewImage(stream, rgb.size);
  stream.Launch("Grayscale", ItemEach(rgb.pixels()), rgb.data, out.data, rgb.pixels());
  return out;
}

Image Channel(Stream& stream, const Image& rgb, int channel) { return Remap(stream, rgb, channel, 1, 0, 0); }
Image Invert(Stream& stream, const Image& image) { return Remap(stream, image, 0, image.planes, image.top(), 0); }
Image Lower(Stream& stream, const Image& image, int by) { return Remap(stream, image, 0, 1, 0, by); }

Image Combine(Stream& stream, const Image& a, const Image& b, Rule rule) {
  Image out = NewImage(stream, a.size, rule == kRuleGreater ? 1 : a.depth);
  stream.Launch("Combine", ItemEach(a.pixels()), a.data, b.data, out.data, a.pixels(), a.wide(), rule);
  return out;
}

Image InRange(Stream& stream, const Image& image, int lowest, int highest) {
  Image out = NewImage(stream, image.size);
  stream.Launch("InRange", ItemEach(image.pixels()), image.data, out.data, image.pixels(), image.wide(), lowest,
                highest);
  return out;
}

Image Outweighs(Stream& stream, const Image& rgb, int a, int a_weight, int b, int b_weight) {
  Image out = NewImage(stream, rgb.size);
  stream.Launch("Outweighs", ItemEach(rgb.pixels()), rgb.data, out.data, rgb.pixels(), a, a_weight, b, b_weight);
  return out;
}

Image StainDensity(Stream& stream, const Image& rgb, const cpu::Vector3& weights, double of_glass) {
  static_assert(sizeof(DensityShares) == sizeof(cpu::DensityTables));
  Image out = NewImage(stream, rgb.size, sizeof(uint16_t));
  stream.Launch("StainDensity", ItemEach(rgb.pixels()), rgb.data, out.data, rgb.pixels(),
                stream.Upload(std::vector{cpu::MakeDensityTables(weights, of_glass)}), cpu::kDensityFractionBits);
  return out;
}

Image Mix(Stream& stream, const Image& a, const Image& b, const cpu::Mixture& mixture) {
  Image out = NewLike(stream, a);
  stream.Launch("Mix", ItemEach(a.pixels()), a.data, a.wide(), mixture.a_weight, mixture.a_zero, b.data, b.wide(),
                mixture.b_weight, mixture.b_zero, cpu::Mixture::kBits, out.data, a.pixels());
  return out;
}

void LookUp(Stream& stream, const Image& image, const std::vector<uint8_t>& table, Image& out, int plane) {
  stream.Launch("LookUp", ItemEach(image.pixels()), image.data, image.pixels(), image.wide(), stream.Upload(table),
                out.data, plane);
}

Image Erode(Stream& stream, const Image& image, const cpu::Disk& disk) {
  return ApplyDisk(stream, image, disk, image.top());
}
Image Dilate(Stream& stream, const Image& image, const cpu::Disk& disk) { return ApplyDisk(stream, image, disk, 0); }

Image Gaussian(Stream& stream, const Image& image, const cpu::GaussianWeights& weights) {
  return Blur(stream, image, weights, -1);
}

Image UnsharpMask(Stream& stream, const Image& image, const cpu::GaussianWeights& weights, double amount) {
  return Blur(stream, image, weights, cpu::FixedAmount(amount));
}

Image DistanceTransform(Stream& stream, const Image& mask) {
  const Image heights = NewImage(stream, mask.size, sizeof(uint16_t));
  Image out = NewLike(stream, heights);
  stream.Launch("MeasureColumns", ItemEach(mask.width()), mask.data, heights.data, mask.width(), mask.height());
  stream.Launch("MeasureRows", ItemPerPixel(mask.size), heights.data, out.data, mask.width());
  return out;
}

}  // namespace slidemill::gpu
