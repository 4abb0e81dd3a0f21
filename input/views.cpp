// Slides that rearrange the pixels of others.
#include <fmt/core.h>

#include "input/formats.h"

namespace slidemill {
namespace {

// The upright image is the stored one, mirrored as the flags say and then perhaps transposed.
class UprightSlide final : public Slide {
 public:
  UprightSlide(std::unique_ptr<Slide> stored, int orientation)
      : stored_(std::move(stored)),
        transposed_(orientation >= 5),
        mirror_x_(orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8),
        mirror_y_(orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
    info_ = stored_->info();
    info_.is_mirrored = mirror_x_ || mirror_y_;
    info_.orientation_doubt = fmt::format(
        "the image was turned as its orientation tag ({}) says, which QuPath, OpenSlide and tifffile do not do",
        orientation);
    for (auto& [size, chunk] : info_.levels) {
      size = Transposed(Rect::Of(size)).size();
      chunk = Transposed(Rect::Of(chunk)).size();
    }
    if (transposed_ && info_.scale) std::swap(info_.scale->mpp_x, info_.scale->mpp_y);
  }

  void Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const override {
    const Size level_size = stored_->info().levels[level].size;
    const Rect source = Mirrored(Transposed(area), level_size);
    Rgb pixels(source.size());
    Damage stored_damage;
    stored_->Read(level, source, pixels, {}, damage != nullptr ? &stored_damage : nullptr);
    for (const Rect& chunk : stored_damage) damage->push_back(Transposed(Mirrored(chunk, level_size)));
    for (int y = 0; y < area.height(); ++y) {
      for (int x = 0; x < area.width(); ++x) {
        const Rect from = Mirrored(Transposed(Rect::At({x, y}, {1, 1})), source.size());
        out.Set(at.x + x, at.y + y, pixels.At(from.x0, from.y0));
      }
    }
  }

  std::vector<Rect> EmptyChunks() const override {
    std::vector<Rect> chunks = stored_->EmptyChunks();
    for (Rect& chunk : chunks) chunk = Transposed(Mirrored(chunk, stored_->info().size()));
    return chunks;
  }

 private:
  Rect Transposed(const Rect& r) const { return transposed_ ? Rect{r.y0, r.x0, r.y1, r.x1} : r; }

  Rect Mirrored(const Rect& r, Size within) const {
    return Rect::At({mirror_x_ ? within.width - r.x1 : r.x0, mirror_y_ ? within.height - r.y1 : r.y0}, r.size());
  }

  std::unique_ptr<Slide> stored_;
  bool transposed_;
  bool mirror_x_;
  bool mirror_y_;
};

class ChannelStack final : public Slide {
 public:
  explicit ChannelStack(std::array<std::unique_ptr<Slide>, 3> channels) : channels_(std::move(channels)) {
    info_ = channels_[0]->info();
    for (const auto& channel : channels_) {
      const SlideInfo& other = channel->info();
      const auto shared =
          std::ranges::mismatch(info_.levels, other.levels, {}, &SlideInfo::Level::size, &SlideInfo::Level::size);
      info_.levels.erase(shared.in1, info_.levels.end());
      if (!other.truncation.empty()) info_.truncation = other.truncation;
    }
  }

  void Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const override {
    Rgb gray(area.size());
    for (int c = 0; c < 3; ++c) {
      channels_[c]->Read(level, area, gray, {}, damage);
      CopyPixels(gray.channels[0], Rect::Of(area.size()), out.channels[c], at);
    }
    if (damage == nullptr) return;
    // A chunk that one channel lacks would otherwise show in a false colour.
    for (const Rect& chunk : *damage) {
      const Rect part = chunk.Intersection(area);
      if (!part.empty()) out.Fill(part.Moved(at + -area.origin()), info_.background);
    }
  }

  std::vector<Rect> EmptyChunks() const override { return channels_[0]->EmptyChunks(); }

 private:
  std::array<std::unique_ptr<Slide>, 3> channels_;
};

class SplicedPyramid final : public Slide {
 public:
  SplicedPyramid(std::unique_ptr<Slide> base, std::unique_ptr<Slide> upper)
      : base_(std::move(base)), upper_(std::move(upper)) {
    info_ = base_->info();
  }

  void Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const override {
    SourceOf(level).Read(level, area, out, at, damage);
  }
  void Expect(int level, const Rect& area) const override { SourceOf(level).Expect(level, area); }
  std::vector<Rect> EmptyChunks() const override { return base_->EmptyChunks(); }

 private:
  const Slide& SourceOf(int level) const { return level == 0 ? *base_ : *upper_; }

  std::unique_ptr<Slide> base_;
  std::unique_ptr<Slide> upper_;
};

}  // namespace

std::unique_ptr<Slide> TakeUpperLevels(std::unique_ptr<Slide> slide, std::unique_ptr<Slide> other) {
  constexpr auto kSizeOf = &SlideInfo::Level::size;
  if (!std::ranges::equal(slide->info().levels, other->info().levels, {}, kSizeOf, kSizeOf)) return slide;
  return std::make_unique<SplicedPyramid>(std::move(slide), std::move(other));
}

std::unique_ptr<Slide> TurnUpright(std::unique_ptr<Slide> stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  return std::make_unique<UprightSlide>(std::move(stored), orientation);
}

std::unique_ptr<Slide> StackChannels(std::array<std::unique_ptr<Slide>, 3> channels) {
  return std::make_unique<ChannelStack>(std::move(channels));
}

}  // namespace slidemill
