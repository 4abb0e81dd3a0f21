#include "input/channels/composite.h"

#include "core/channel_names.h"

namespace slidemill {
namespace {

class Composite final : public Slide {
 public:
  Composite(std::shared_ptr<const ChannelSource> source, const std::vector<ChannelDisplay>& displays, Color background)
      : source_(std::move(source)) {
    info_ = source_->info();
    if (!source_->IsColorImage()) info_.background = background;
    for (const ChannelDisplay& display : displays)
      shown_.emplace_back(FindChannel(source_->Names(), display.channel), display);
  }

  void Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const override {
    out.Fill(Rect::At(at, area.size()), {0, 0, 0});
    for (const auto& [channel, display] : shown_) {
      const Gray16 values = source_->Read(level, channel, area, damage);
      const auto [low, high] = display.range ? *display.range : source_->UsualRange(channel);
      for (int c = 0; c < 3; ++c) {
        if (display.color[c] > 0) AddLight(values, low, high, display.color[c], out.channels[c], at);
      }
    }
  }

  void Expect(int level, const Rect& area) const override {
    for (const auto& [channel, display] : shown_) source_->Expect(level, channel, area);
  }

  std::vector<Rect> EmptyChunks() const override {
    std::vector<Rect> chunks;
    for (const auto& [channel, display] : shown_)
      std::ranges::copy(source_->EmptyChunks(channel), std::back_inserter(chunks));
    std::ranges::sort(chunks, {}, [](const Rect& chunk) { return std::pair(chunk.y0, chunk.x0); });
    chunks.erase(std::ranges::unique(chunks).begin(), chunks.end());
    return chunks;
  }

 private:
  static void AddLight(const Gray16& values, int low, int high, int full, Gray8& out, Point at) {
    const int gain = (full << 16) / (high - low);
    for (int y = 0; y < values.height(); ++y) {
      const uint16_t* from = values.Row(y);
      uint8_t* to = out.Row(at.y + y) + at.x;
      for (int x = 0, width = values.width(); x < width; ++x) {
        const int light = ((std::clamp<int>(from[x], low, high) - low) * gain + (1 << 15)) >> 16;
        to[x] = static_cast<uint8_t>(std::min(to[x] + light, 255));
      }
    }
  }

  std::shared_ptr<const ChannelSource> source_;
  std::vector<std::pair<int, ChannelDisplay>> shown_;
};

}  // namespace

std::unique_ptr<Slide> Compose(std::shared_ptr<const ChannelSource> source, const std::vector<ChannelDisplay>& displays,
                               Color background) {
  return std::make_unique<Composite>(std::move(source), displays, background);
}

std::unique_ptr<Slide> ComposeForTissue(std::shared_ptr<const ChannelSource> source, const std::string& channel) {
  const auto [low, high] = source->UsualRange(FindChannel(source->Names(), channel));
  return Compose(std::move(source), {{channel, kWhite, {{low - CeilDiv(high - low, 128), high}}}});
}

// Pure blue is too dark to see nuclei by, so DNA gets a lighter one.
Color UsualColorOf(const ChannelSource& source, int channel) {
  constexpr std::array<Color, 3> kPrimaries{{{255, 0, 0}, {0, 255, 0}, {0, 0, 255}}};
  constexpr std::array<Color, 5> kOthers{{{255, 0, 255}, {0, 255, 0}, {255, 0, 0}, {255, 255, 0}, {0, 255, 255}}};
  if (source.IsColorImage()) return kPrimaries.at(channel);
  if (source.channels().size() == 1) return kWhite;
  if (FindDnaChannel(source.Names()) == channel) return {60, 110, 255};
  const Color own = source.channels()[channel].color.value_or(kWhite);
  return own == kWhite || own == Color{} ? kOthers[channel % kOthers.size()] : own;
}

// The others are dimmed, since tissue often glows throughout in them and would hide the nuclei.
std::vector<ChannelDisplay> UsualDisplays(const ChannelSource& source) {
  const int first = FindDnaChannel(source.Names()).value_or(0);
  std::vector<ChannelDisplay> displays{{source.channels()[first].name, UsualColorOf(source, first)}};
  for (int channel = 0; channel < std::ssize(source.channels()) && displays.size() < 3; ++channel) {
    Color color = UsualColorOf(source, channel);
    for (uint8_t& light : color) light = source.IsColorImage() ? light : light / 3;
    if (channel != first) displays.push_back({source.channels()[channel].name, color});
  }
  return displays;
}

std::unique_ptr<Slide> OpenAsPicture(const Path& path, std::optional<int> series,
                                     const std::optional<PlaneChoice>& planes) {
  if (!planes) return OpenSlideFile(path, series);
  const std::shared_ptr<const ChannelSource> source = OpenChannels(path, series, *planes);
  return Compose(source, UsualDisplays(*source));
}

}  // namespace slidemill
