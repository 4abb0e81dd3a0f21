#include "input/chunked_slide.h"

#include "core/error.h"
#include "core/parallel.h"

namespace slidemill {
namespace {

constexpr int64_t kMostCachedChunks = 256;

}  // namespace

void ChunkedSlide::CheckLevel(Size size, Size chunk) {
  if (std::min({size.width, size.height, chunk.width, chunk.height}) < 1) {
    throw SlideError("the image, or its tiles, have no valid size");
  }
  if (std::max(size.width, size.height) > kLargestSide) {
    throw SlideError("the image is {} x {} pixels, over the limit of {} a side", size.width, size.height, kLargestSide);
  }
  if (chunk.Area() > kLargestChunk || std::max(chunk.width, chunk.height) > kLargestSide) {
    throw SlideError(
        "{} x {} pixels are stored as one piece, over the limit of {} pixels; save the image as a tiled TIFF",
        chunk.width, chunk.height, kLargestChunk);
  }
  const Grid grid{size, chunk};
  if (int64_t{grid.columns()} * grid.rows() > kMostChunks) {
    throw SlideError("the image has more tiles than the limit of {}", kMostChunks);
  }
}

void ChunkedSlide::AddLevel(Size size, Size chunk) {
  CheckLevel(size, chunk);
  info_.levels.push_back({size, chunk});
}

void ReadChunks(const SlideInfo::Level& level, const Rect& area, std::string_view channel, Damage* damage,
                const std::function<void(const Rect& chunk, const Rect& part)>& read,
                const std::function<void(const Rect& part)>& clear) {
  const Grid grid{level.size, level.chunk};
  const Rect cells = grid.CellsUnder(area);
  std::mutex noting;
  ParallelFor(static_cast<int>(cells.size().Area()), 4, [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const Rect chunk = grid.Cell(cells.x0 + i % cells.width(), cells.y0 + i / cells.width());
      try {
        read(chunk, chunk.Intersection(area));
      } catch (const ReadError&) {
        throw;
      } catch (const SlideError& error) {
        if (damage == nullptr) {
          throw SlideError("the tile{}{} at x = {}, y = {} is damaged: {}; --skip-damaged leaves such tiles out",
                           channel.empty() ? "" : " of ", channel, chunk.x0, chunk.y0, error.what());
        }
        clear(chunk.Intersection(area));
        const std::lock_guard lock(noting);
        if (std::ranges::count(*damage, chunk) == 0) damage->push_back(chunk);
      }
    }
  });
}

void ChunkedSlide::Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const {
  const Point shift = at + -area.origin();
  ReadChunks(
      info_.levels[level], area, "", damage,
      [&](const Rect& chunk, const Rect& part) { CopyChunk(level, chunk, part, out, part.origin() + shift); },
      [&](const Rect& part) { out.Fill(part.Moved(shift), info_.background); });
}

void ChunkedSlide::CopyChunk(int level, const Rect& chunk, const Rect& part, Rgb& out, Point at) const {
  const Size size = info_.levels[level].chunk;
  if (size.Longest() <= kLargestUncachedSide && size != info_.levels[level].size) {
    if (out.size() == size && part.size() == size) return Decode(level, chunk, out);
    Rgb scratch(size);
    Decode(level, chunk, scratch);
    return CopyPixels(scratch, part.Moved(-chunk.origin()), out, at);
  }
  const std::shared_ptr<Cached> entry = CacheEntry(level, chunk.origin());
  const std::lock_guard lock(entry->decoding);
  if (!entry->pixels) {
    Rgb pixels(size);
    Decode(level, chunk, pixels);
    entry->pixels = std::move(pixels);
  }
  CopyPixels(*entry->pixels, part.Moved(-chunk.origin()), out, at);
}

std::shared_ptr<ChunkedSlide::Cached> ChunkedSlide::CacheEntry(int level, Point origin) const {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(cache_, [&](const auto& entry) { return entry->level == level && entry->origin == origin; });
  if (found != cache_.end()) {
    cache_.splice(cache_.begin(), cache_, found);
  } else {
    const int64_t room = std::clamp<int64_t>(kCachedPixels / info_.levels[level].chunk.Area(), 1, kMostCachedChunks);
    while (std::ssize(cache_) >= room) cache_.pop_back();
    cache_.emplace_front(new Cached{level, origin});
  }
  return cache_.front();
}

}  // namespace slidemill
