// What every format shares: an image that is stored in chunks on a grid.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "input/slide.h"

namespace slidemill {

class ChunkedSlide : public Slide {
 public:
  // Larger chunks, such as strips, and those that are a whole level, are kept for the next read.
  static constexpr int kLargestUncachedSide = 1024;
  static constexpr int64_t kCachedPixels = 16 << 20;  // or one chunk, if that is more

  void Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const final;

  // Throws SlideError if the level is past a limit.
  static void CheckLevel(Size size, Size chunk);

 protected:
  void AddLevel(Size size, Size chunk);

  // Fills the top left of `out`, which has the size of the level's chunks, with the chunk at `area`.
  // Throws SlideError with the cause alone; the position is added to it.
  virtual void Decode(int level, const Rect& area, Rgb& out) const = 0;

 private:
  struct Cached {
    int level;
    Point origin;
    std::mutex decoding;
    std::optional<Rgb> pixels;
  };

  void CopyChunk(int level, const Rect& chunk, const Rect& part, Rgb& out, Point at) const;
  std::shared_ptr<Cached> CacheEntry(int level, Point origin) const;

  mutable std::mutex mutex_;
  mutable std::list<std::shared_ptr<Cached>> cache_;  // most recently used first
};

// Calls read(chunk, part) for each chunk under `area`, on any idle cores. A chunk for which that throws is damaged. If
// `damage` is there to take note, clear(part) follows. Else the error names it, as the tile of `channel` if there is
// one.
void ReadChunks(const SlideInfo::Level& level, const Rect& area, std::string_view channel, Damage* damage,
                const std::function<void(const Rect& chunk, const Rect& part)>& read,
                const std::function<void(const Rect& part)>& clear);

// Composites a channel over the background's.
inline uint8_t OverBackground(unsigned value, unsigned alpha, bool premultiplied, unsigned background) {
  const unsigned sum = value * (premultiplied ? 255 : alpha) + background * (255 - alpha);
  return static_cast<uint8_t>(std::min((sum + 127) / 255, 255U));
}

}  // namespace slidemill
