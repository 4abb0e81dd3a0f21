#include "input/channels/chunked_channels.h"

#include <cmath>

#include "input/chunked_slide.h"

namespace slidemill {
namespace {

template <class From, class To>
void ConvertRow(const From* from, int stride, std::span<To> to) {
  const auto convert = [](From number) { return static_cast<To>(number); };
  if (stride == 1) std::transform(from, from + to.size(), to.begin(), convert);
  for (size_t x = 0; stride > 1 && x < to.size(); ++x) to[x] = convert(from[x * stride]);
}

}  // namespace

void ChunkedChannels::SetType(SampleType type) {
  type_ = type;
  if (!type.IsKnown())
    throw SlideError("channels must be whole numbers of 8, 16, 32 or 64 bits, or reals of 32 or 64; convert the image");
}

template <class T>
Plane<T> ChunkedChannels::ReadAs(int level, int channel, const Rect& area, Damage* damage) const {
  Expect(level, channel, area);
  Plane<T> out(area.size());
  const auto clear = [&](const Rect& part) { FillPixels<T>(out, part.Moved(-area.origin()), 0); };
  const auto read = [&](const Rect& chunk, const Rect& part) {
    bool is_stored = false;
    Decode(level, channel, chunk, part, [&](int y, const void* numbers, int stride) {
      const std::span row(out.Row(y - area.y0) + part.x0 - area.x0, part.width());
      type_.With([&](auto zero) { ConvertRow(static_cast<const decltype(zero)*>(numbers), stride, row); });
      is_stored = true;
    });
    if (!is_stored) clear(part);
  };
  ReadChunks(info_.levels[level], area, channels_[channel].name, damage, read, clear);
  return out;
}

// The bright values get a few thousand levels, which leaves room above them. Slightly negative ones are noise.
ChunkedChannels::Levels ChunkedChannels::LevelsOf(int channel) const {
  constexpr int kBitsOfBright = 12;
  const std::lock_guard lock(sampling_);
  if (levels_.contains(channel)) return levels_[channel];
  const auto [level, patches] = PatchesToSample();
  std::vector<float> sample;
  for (const Rect& area : patches) {
    Damage ignored;
    const Reals patch = ReadAs<float>(level, channel, area, &ignored);
    for (int y = 0; y < patch.height(); y += 2) {
      std::copy_if(patch.Row(y), patch.Row(y) + patch.width(), std::back_inserter(sample),
                   [](float value) { return std::isnormal(value); });
    }
  }
  if (sample.empty()) return levels_[channel] = {0, 1};
  std::ranges::sort(sample);
  const float zero = std::min(sample[sample.size() / 100], 0.0F);
  const float bright = std::max(sample[sample.size() - 1 - sample.size() / 200] - zero, 1e-20F);
  return levels_[channel] = {zero, std::ldexp(1.0F, kBitsOfBright - 1 - std::ilogb(bright))};
}

Gray16 ChunkedChannels::Read(int level, int channel, const Rect& area, Damage* damage) const {
  if (type_.IsPlain()) return ReadAs<uint16_t>(level, channel, area, damage);
  const Levels levels = LevelsOf(channel);
  const Reals values = ReadAs<float>(level, channel, area, damage);
  Gray16 out(area.size());
  for (int y = 0; y < area.height(); ++y) {
    std::transform(values.Row(y), values.Row(y) + area.width(), out.Row(y), [levels](float value) {
      const float scaled = (value - levels.zero) * levels.gain + 0.5F;
      return static_cast<uint16_t>(scaled > 0 ? std::min(scaled, 65535.0F) : 0);  // NaN is no more than zero.
    });
  }
  return out;
}

Reals ChunkedChannels::ReadReals(int channel, const Rect& area, Damage* damage) const {
  return ReadAs<float>(0, channel, area, damage);
}

}  // namespace slidemill
